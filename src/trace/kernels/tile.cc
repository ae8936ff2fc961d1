#include "trace/kernels/tile.h"

#include <fmt/core.h>

#include <vector>

#include "common/base/text.h"

namespace penrose::trace {
namespace {

// "128x64", "tilesize128x64x32" or Tensile's "mt128x64x32". An instruction's shape, such as
// "s64x128x16gemm", has other letters.
std::string_view SpelledTile(std::string_view word) {
  for (const std::string_view prefix : {"tilesize", "mt"}) {
    if (word.starts_with(prefix)) word.remove_prefix(prefix.size());
  }
  const size_t cross = word.find('x');
  if (cross == 0 || cross == kNowhere || word.find_first_not_of("0123456789x") != kNowhere)
    return {};
  return word.substr(0, word.find('x', cross + 1));
}

}  // namespace

std::string FindTile(std::string_view words) {
  // CUTLASS's templates have GemmShape<128, 64, 32> or tuple<C<128>, C<64>, C<32>>. The shape of a
  // cluster can come first, and its sides are smaller.
  constexpr int64_t kLeastRows = 16;
  bool is_in_shape = false;
  std::vector<int64_t> sides;
  for (size_t start = 0, end = 0; start < words.size(); start = end + 1) {
    end = std::min(words.find('_', start), words.size());
    const std::string_view word = words.substr(start, end - start);
    if (const std::string_view tile = SpelledTile(word); !tile.empty()) return std::string(tile);
    if (word == "cute" || word == "c" || word == "int") continue;
    if (const auto side = is_in_shape ? ParseInteger(word) : std::nullopt) {
      sides.push_back(*side);
      if (sides.size() == 3 && sides[0] >= kLeastRows)
        return fmt::format("{}x{}", sides[0], sides[1]);
    } else {
      is_in_shape = word == "shape" || word == "tuple";
      sides.clear();
    }
  }
  return {};
}

}  // namespace penrose::trace
