#pragma once

#include <cstdint>
#include <tuple>

namespace penrose::analyze {

constexpr int64_t kNoCorrelation = INT64_MIN;

// An event on a timeline.
struct Record {
  enum Kind : uint8_t { kWork, kLaunch, kRange };
  static constexpr size_t kKinds = 3;

  int64_t duration_ns() const { return end_ns - start_ns; }
  auto operator<=>(const Record&) const = default;

  int64_t start_ns;
  int64_t end_ns;
  int64_t correlation;
  uint32_t lane;
  // The group of work, or the label of a range.
  uint32_t subject;
};

// A total order, so that "the last to end" does not depend on which was seen first.
inline bool EndsBefore(const Record& a, const Record& b) {
  return a.end_ns != b.end_ns ? a.end_ns < b.end_ns : a < b;
}

inline void KeepLastToEnd(Record& kept, const Record& record) {
  if (EndsBefore(kept, record)) kept = record;
}

}  // namespace penrose::analyze
