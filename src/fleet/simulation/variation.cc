#include "fleet/simulation/variation.h"

#include <fmt/core.h>

namespace penrose::simulation {
namespace {

constexpr int kMostRepeats = 3;

constexpr auto kFunctors = std::to_array<std::string_view>({"AbsFunctor",
                                                            "CUDAFunctor_add",
                                                            "CUDAFunctorOnSelf_add",
                                                            "MulFunctor",
                                                            "DivFunctor",
                                                            "CompareEqFunctor",
                                                            "CompareFunctor",
                                                            "BitwiseAndFunctor",
                                                            "BitwiseOrFunctor",
                                                            "GeluCUDAKernelImpl",
                                                            "silu_kernel",
                                                            "sigmoid_kernel_cuda",
                                                            "tanh_kernel_cuda",
                                                            "elu_kernel",
                                                            "mish_kernel",
                                                            "softplus_kernel",
                                                            "hardswish_kernel",
                                                            "hardsigmoid_kernel",
                                                            "leaky_relu_kernel",
                                                            "threshold_kernel_impl",
                                                            "launch_clamp_scalar",
                                                            "exp_kernel_cuda",
                                                            "log_kernel_cuda",
                                                            "log1p_kernel_cuda",
                                                            "sqrt_kernel_cuda",
                                                            "rsqrt_kernel_cuda",
                                                            "neg_kernel_cuda",
                                                            "sin_kernel_cuda",
                                                            "cos_kernel_cuda",
                                                            "erf_kernel_cuda",
                                                            "reciprocal_kernel_cuda",
                                                            "floor_kernel_cuda",
                                                            "sign_kernel_cuda",
                                                            "where_kernel_impl",
                                                            "pow_tensor_scalar_kernel_impl",
                                                            "masked_fill_kernel",
                                                            "maximum_kernel_cuda",
                                                            "minimum_kernel_cuda",
                                                            "addcmul_cuda_kernel",
                                                            "lerp_scalar_kernel"});

std::string_view DrawElementwiseKernel(SplitMix64& random) {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> all;
    for (const std::string_view functor : kFunctors)
      all.push_back(fmt::format(
          "at::native::vectorized_elementwise_kernel<4, at::native::{}<float> >", functor));
    return all;
  }();
  return names[random.Next() % names.size()];
}

}  // namespace

Substitute DrawSubstitute(const Program::Kernel& kernel, bool is_most_launched,
                          SplitMix64& random) {
  Substitute substitute{.others = {DrawElementwiseKernel(random)}};
  // Otherwise there would be too few variations of a program with one kernel.
  if (is_most_launched) {
    substitute.repeats += static_cast<int>(random.Next() % kMostRepeats);
    substitute.others.push_back(DrawElementwiseKernel(random));
  } else if (kernel.kernel_class == trace::KernelClass::kElementwise) {
    substitute.repeats = 0;
  }
  return substitute;
}

}  // namespace penrose::simulation
