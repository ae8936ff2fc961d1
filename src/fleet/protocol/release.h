#pragma once

#include "fleet/profile/gpu_model.h"
#include "fleet/protocol/application.h"

namespace penrose::protocol {

// Within one period, the reports that are summed together.
struct Cohort {
  ApplicationId application{};
  profile::GpuModel gpu;

  auto operator<=>(const Cohort&) const = default;
};

struct ReleasedSum {
  Cohort cohort;
  // Signed, like the slots, to leave room for noise.
  int64_t reports = 0;
  // From schemes::Sum::Release().
  Bytes profile;
};

// All that the collector gets of one period.
struct Release {
  Period period = 0;
  // In the order of their cohorts, which says nothing of arrival.
  std::vector<ReleasedSum> sums;

  static Release Decode(const Task& task, ByteView message);
  Bytes Encode(const Task& task) const;
};

}  // namespace penrose::protocol
