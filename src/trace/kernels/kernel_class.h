#pragma once

#include <array>
#include <cstdint>

#include "trace/kernels/kernel_name.h"

namespace penrose::trace {

// The order is part of the layouts. Communication comes last, as it has no bins by precision.
enum class KernelClass : uint8_t {
  kGemm,
  kConvolution,
  kAttention,
  kNormalization,
  kSoftmax,
  kReduction,
  kElementwise,
  kPooling,
  kIndexing,
  kDataMovement,
  kSortScan,
  kOptimizer,
  kQuantization,
  kFft,
  kOther,
  kCommunication,
};

constexpr std::array<std::string_view, 16> kKernelClassNames = {
    "gemm",         "convolution", "attention", "normalization", "softmax",   "reduction",
    "elementwise",  "pooling",     "indexing",  "data_movement", "sort_scan", "optimizer",
    "quantization", "fft",         "other",     "communication"};

constexpr std::string_view NameOf(KernelClass kernel_class) {
  return kKernelClassNames.at(static_cast<size_t>(kernel_class));
}

// Judges by the words of the name alone. Tasks of version 1 take their classes from it, so its
// answers must never change. All else uses LookUp() of dictionary.h.
KernelClass Classify(const KernelName& name);

}  // namespace penrose::trace
