#pragma once

#include "tee/workload.h"

namespace penrose::tee {

// An operation of the run without confidential mode, as its match in the other run sees it.
struct Original {
  // Among its device's operations, and its match's among the other run's.
  int64_t position = 0;
  int64_t position_of_match = 0;
  int64_t gap_ns = 0;
  int64_t duration_ns = 0;
  bool is_managed = false;
};

// One program's runs without and with confidential mode. The n-th kernel of a name, or the n-th
// copy of a direction and size, on the n-th device is the same operation in both. Migrations are
// never matched.
class Pair {
 public:
  Pair(Workload off, Workload on);

  const Workload& off() const { return off_; }
  const Workload& on() const { return on_; }
  int64_t matched() const { return matched_; }
  // What could have been matched, and was not.
  int64_t only_off() const { return CountMatchable(off_) - matched_; }
  int64_t only_on() const { return CountMatchable(on_) - matched_; }

  // Calls `visit` with each operation of a device of on(), and its original or null.
  void VisitMatches(size_t device,
                    const std::function<void(const Operation&, const Original*)>& visit) const;

  // Reasons to doubt that the two are what they should be, and the readers' warnings.
  std::vector<std::string> Warnings() const;

 private:
  static int64_t CountMatchable(const Workload& workload) {
    return workload.counts.all - workload.counts.of(Work::kMigration);
  }

  Workload off_;
  Workload on_;
  // By device of on().
  std::vector<timeline::Sorted<Original, &Original::position_of_match>> originals_;
  int64_t matched_ = 0;
};

}  // namespace penrose::tee
