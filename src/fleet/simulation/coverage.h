#pragma once

#include "fleet/simulation/result.h"
#include "fleet/simulation/simulated_agent.h"

namespace penrose::simulation {

// An application is covered once windows have traced 99% of its kernels, and the fleet once 99% of
// the applications are.
class Coverage {
 public:
  // `applications` must outlive it.
  Coverage(const Applications& applications, int64_t start_ns);

  void Add(size_t application, std::span<const TracedKernel> traced_kernels);
  // Call it once all kernels that were traced before `now_ns` have been added.
  void AdvanceTo(int64_t now_ns);

  // These are as of the last AdvanceTo().
  bool IsCovered(size_t application) const { return first_traced_ns_[application].empty(); }
  std::optional<double> HoursToCover() const;
  CoverageResult Result() const;

 private:
  double Hours(int64_t time_ns) const;

  const Applications* applications_;
  int64_t start_ns_;
  int64_t now_ns_;
  // By application and kernel: when it was first traced. Emptied once the application is covered.
  std::vector<std::vector<int64_t>> first_traced_ns_;
  // When each covered application became so. Sorted.
  std::vector<int64_t> covered_ns_;
};

}  // namespace penrose::simulation
