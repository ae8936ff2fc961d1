#include "fleet/decisions/limits.h"

#include "common/base/text.h"

namespace penrose::decisions {
namespace {

// Products with a narrow side, and attention for one new token, read more than they multiply.
constexpr auto kStreamingProducts = std::to_array<std::string_view>(
    {"gemv", "skinny", "64x8", "weight-only", "decode attention", "split-KV", "vLLM/attention"});

}  // namespace

Limit UsualLimit(trace::KernelClass kernel_class) {
  using enum trace::KernelClass;
  if (kernel_class == kGemm || kernel_class == kConvolution || kernel_class == kAttention)
    return Limit::kTensor;
  return kernel_class == kOther || kernel_class == kCommunication ? Limit::kNeither
                                                                  : Limit::kMemory;
}

Limit UsualLimit(const trace::Family& family) {
  const bool streams =
      family.naming == trace::Naming::kAuxiliary || family.operation == "sparse_gemm" ||
      std::ranges::any_of(kStreamingProducts,
                          [&](std::string_view words) { return Contains(family.name, words); });
  const Limit of_class = UsualLimit(family.kernel_class);
  return of_class == Limit::kTensor && streams ? Limit::kMemory : of_class;
}

}  // namespace penrose::decisions
