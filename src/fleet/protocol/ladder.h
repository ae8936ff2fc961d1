#pragma once

#include <array>
#include <cstdint>

// An application with too few reports in one period gets more time. Its sum waits, encrypted, until
// the end of a longer bucket of periods, and is tested again. This is part of version 2 tasks.
namespace penrose::protocol {

// Period p covers the Unix times [p * period_seconds, (p + 1) * period_seconds).
using Period = int64_t;

struct Bucket {
  // Buckets start at the multiples of this, so each lies within one of the next level.
  int64_t periods;
  // An agent lets at most this many of a GPU's reports wait so long, in any run of that many
  // periods. The privacy loss of a sum grows with the square of it.
  int64_t most_reports;

  constexpr Period FirstOf(Period period) const { return period - (period % periods); }
  constexpr Period LastOf(Period period) const { return FirstOf(period) + periods - 1; }
};

// A place in kLadder. Level 0 is the period itself.
using Level = uint8_t;
constexpr auto kLadder = std::to_array<Bucket>({{1, 1}, {6, 2}, {30, 4}});
constexpr Level kLastLevel = kLadder.size() - 1;

}  // namespace penrose::protocol
