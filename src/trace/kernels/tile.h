#pragma once

#include <string>
#include <string_view>

namespace penrose::trace {

// The part of a matrix product's result that one thread block computes, such as "128x64", in the
// order in which the name gives it. `words` are the name's, from ToWords(). Empty if it has none.
std::string FindTile(std::string_view words);

}  // namespace penrose::trace
