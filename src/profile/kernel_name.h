#pragma once

#include <bitset>
#include <string>
#include <string_view>

namespace penrose::profile {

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

// Lower-case words between underscores, split also where a capital starts one:
// "MIOpenBatchNorm<2>" gives "_miopen_batch_norm_2_". A pattern can so ask for a whole word.
std::string ToWords(std::string_view text);

// Searches one text for hundreds of patterns. It notes which three-letter runs the text has, and
// so turns nearly all patterns away without reading it again.
class PatternSearch {
 public:
  explicit PatternSearch(std::string text);

  // Whether the text contains one of the `patterns`, which white space separates.
  bool HasAny(std::string_view patterns) const;

 private:
  static constexpr int kHashBits = 13;
  static size_t HashAt(std::string_view text, size_t start);
  bool Has(std::string_view pattern) const;

  std::string text_;
  std::bitset<size_t{1} << kHashBits> runs_;
};

}  // namespace penrose::profile
