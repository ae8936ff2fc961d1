#pragma once

#include <span>

#include "trace/kernels/kernel_class.h"
#include "trace/kernels/precision.h"

// The public dictionary of kernel families, which is the data file families.toml.
namespace penrose::trace {

// What a kernel's name depends on, besides the program that launches it.
enum class Naming : uint8_t {
  // Nothing: it is compiled from one source for every GPU.
  kPortable,
  // The vendor, the architecture, the library's version or an autotuner.
  kTuned,
  // The same, and so does whether it runs at all: a split-K reduction, or a change of layout.
  kAuxiliary,
};

struct Family {
  // "cuBLAS/gemm 128x128". Outside the dictionary, "other/" and the class.
  std::string name;
  // Its places in Families() and in Libraries().
  uint16_t index = 0;
  uint8_t library = 0;
  KernelClass kernel_class = KernelClass::kOther;
  // What it does, in a word that all libraries share: "gemm", "batch_norm", "all_reduce".
  std::string operation;
  Naming naming = Naming::kPortable;
};

struct KernelKind {
  const Family* family = nullptr;
  // Of a product's narrower operand. It is kMixed only where the name does not say which that is.
  Precision precision = Precision::kUnknown;
  // Whether the other operand is wider, as with 4-bit weights and 16-bit activations.
  bool is_mixed = false;

  KernelClass kernel_class() const { return family->kernel_class; }
};

// Any thread may call these. The first call parses the data file.
KernelKind LookUp(const KernelName& name);
// The same family, without the cost of finding the precision.
const Family& FindFamily(const KernelName& name);

// The order of both is part of the standard layout. Those outside the dictionary come last: a
// family for each class, and the library "other".
std::span<const Family> Families();
std::span<const std::string> Libraries();

// The data file, whose hash is in a task's id.
std::string_view DictionaryText();

}  // namespace penrose::trace
