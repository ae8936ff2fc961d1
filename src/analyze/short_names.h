#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

namespace penrose::analyze {

// A different short name for each of these kernels. It lacks the parameters and the commonest
// namespace, and is cut to 60 bytes. Where that would make two alike, the words in which their
// whole names differ follow in brackets:
//
//   vectorized_elementwise_kernel<4, BinaryFunctor<float, float,... [MulFunctor]
std::map<std::string_view, std::string> ShortNamesOf(const std::set<std::string_view>& kernels);

}  // namespace penrose::analyze
