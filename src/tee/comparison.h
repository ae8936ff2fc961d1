#pragma once

#include "common/base/json.h"
#include "tee/workload.h"

namespace penrose::tee {

// One program's runs without and with confidential mode, matched.
struct Pair {
  Pair(Workload ordinary, Workload secure);

  // Reasons to doubt that the two are what they should be, and the readers' warnings.
  std::vector<std::string> Warnings() const;

  Workload off;
  Workload on;
};

// The result of `tee compare`.
Json Compare(const Pair& pair);

}  // namespace penrose::tee
