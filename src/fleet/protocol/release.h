#pragma once

#include "fleet/profile/gpu_model.h"
#include "fleet/protocol/application.h"

namespace penrose::protocol {

// Within one period or bucket, the reports that are summed together.
struct Cohort {
  ApplicationId application{};
  profile::GpuModel gpu;

  auto operator<=>(const Cohort&) const = default;
};

struct ReleasedSum {
  Cohort cohort;
  // Signed, like the slots, to leave room for noise.
  int64_t reports = 0;
  // The fleet parts and the application parts, from schemes::Sum::Release(). One may be empty; or
  // both at the last level, which gives only the number of an application's reports in no other
  // sum.
  Bytes profile;
  Bytes application_part;
  // Above 0, it holds what was carried in the bucket of this level that ends with the period.
  Level level = 0;
  // The noised number of the application's reports that it stands for, carried or not.
  int64_t stands_for = 0;

  Bytes& operator[](Part part) { return part == Part::kFleet ? profile : application_part; }
};

// All that the collector gets of one period.
struct Release {
  Period period = 0;
  // In the order of their levels and cohorts, which says nothing of arrival.
  std::vector<ReleasedSum> sums;

  static Release Decode(const Task& task, ByteView message);
  Bytes Encode(const Task& task) const;
};

}  // namespace penrose::protocol
