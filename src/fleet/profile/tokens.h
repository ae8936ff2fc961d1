#pragma once

#include "trace/kernels/dictionary.h"

// What stands for a kernel in a fingerprint. docs/auditor/fingerprint.md has the definitions, which
// are stored formats.
namespace penrose::profile {

struct Token {
  // 0 leaves the kernel out.
  uint64_t value = 0;
  // Whether several in a row count as one. A library may take any number of kernels for one call.
  bool joins_repeats = false;
  // A bit for its class if it is a library's GEMM, convolution or attention.
  uint8_t heavy_class = 0;
};

// Version 1: what the kernel is called.
Token TokenByName(const trace::KernelName& name);

// Version 2: what the kernel does, in words that are the same on every GPU and in every version of
// a library. They are empty for an auxiliary kernel.
std::string WordsOf(const trace::KernelName& name, const trace::Family& family);
Token TokenByOperation(const trace::KernelName& name, const trace::Family& family);

}  // namespace penrose::profile
