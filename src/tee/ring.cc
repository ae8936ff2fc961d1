#include "tee/ring.h"

#include "common/base/text.h"

namespace penrose::tee {

Pattern PatternOf(std::string_view name) {
  std::string letters = ToLower(name);
  std::erase(letters, '_');
  if (Contains(letters, "allreduce")) return Pattern::kAllReduce;
  return Contains(letters, "send") || Contains(letters, "recv") ? Pattern::kPointToPoint
                                                                : Pattern::kOnePass;
}

Passage PassageOf(Pattern pattern, int64_t bytes, int64_t ranks) {
  if (pattern == Pattern::kPointToPoint) return {1, static_cast<double>(bytes)};
  return {(pattern == Pattern::kAllReduce ? 2 : 1) * (ranks - 1),
          static_cast<double>(bytes) / static_cast<double>(ranks)};
}

}  // namespace penrose::tee
