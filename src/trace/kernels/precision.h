#pragma once

#include <array>
#include <cstdint>

#include "trace/kernels/kernel_name.h"

namespace penrose::trace {

// The order is part of the layouts.
enum class Precision : uint8_t {
  kFp64,
  kFp32,
  kTf32,
  kFp16,
  kBf16,
  kFp8,
  kFp4,
  kInt8,
  // A product of operands of different widths, such as 4-bit weights and 16-bit activations.
  kMixed,
  kUnknown,
  // Only the dictionary gives this one. Version 1 tasks have no bin for it.
  kInt4,
};

constexpr std::array<std::string_view, 11> kPrecisionNames = {
    "fp64", "fp32", "tf32", "fp16", "bf16", "fp8", "fp4", "int8", "mixed", "unknown", "int4"};
constexpr size_t kVersion1Precisions = 10;

constexpr std::string_view NameOf(Precision precision) {
  return kPrecisionNames.at(static_cast<size_t>(precision));
}

// The narrowest format that the name mentions, since accumulators and scalars are never narrower
// than the data. Tasks of version 1 take their precisions from it, so its answers must never
// change. All else uses LookUp() of dictionary.h.
Precision FindPrecision(const KernelName& name);

}  // namespace penrose::trace
