#pragma once

#include "common/base/json.h"
#include "fleet/simulation/tracing.h"

namespace penrose::simulation {

// An application is covered once windows have caught 99% of its kernels, and the fleet once 99% of
// the applications are.
class Coverage {
 public:
  // `applications` must outlive it.
  Coverage(const Applications& applications, int64_t start_ns);

  void Add(size_t application, std::span<const Catch> catches);
  // Call it once all catches before this time are in.
  void Settle(int64_t now_ns);

  // These are as of the last Settle().
  bool IsCovered(size_t application) const { return first_catches_[application].empty(); }
  std::optional<double> HoursToCover() const;
  Json ToJson() const;

 private:
  double Hours(int64_t time_ns) const;

  const Applications* applications_;
  int64_t start_ns_;
  int64_t settled_ns_;
  // For each application that is not covered yet, the time for each of its kernels.
  std::vector<std::vector<int64_t>> first_catches_;
  // One for each that is. Sorted.
  std::vector<int64_t> covered_ns_;
};

}  // namespace penrose::simulation
