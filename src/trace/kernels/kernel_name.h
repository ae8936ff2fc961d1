#pragma once

#include <string>
#include <string_view>

namespace penrose::trace {

// A kernel's name, taken apart. For
//   void at::native::reduce_kernel<512, at::native::ReduceOp<float> >(at::native::ReduceOp<float>)
struct KernelName {
  // "at::native::reduce_kernel"
  std::string function;
  // "<512, at::native::ReduceOp<float> >"
  std::string template_arguments;
  // "(at::native::ReduceOp<float>)"
  std::string parameters;
  // "reduce_kernel ReduceOp float": the same for the mangled name and for every profiler's
  // spelling. It leaves out what they disagree on or what tuning changes: namespaces, numbers,
  // casts, qualifiers and parameters. It is part of the fingerprint's definition.
  std::string identity;
};

// Takes any text.
KernelName ParseKernelName(std::string_view recorded);

}  // namespace penrose::trace
