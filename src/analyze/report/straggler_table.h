#pragma once

#include "analyze/report/device_tables.h"

namespace penrose::analyze {

// A GPU that the others wait for.
struct StragglerRow : DeviceId {
  // Such as "GPU 1 of rank 3".
  std::string name;
  int64_t delay_ns = 0;
  // The delay over the other GPUs' median span.
  OptionalNumber share;
  std::string evidence;
};
// The longest delay comes first.
std::vector<StragglerRow> StragglerRows(const Analysis& analysis,
                                        const std::vector<DeviceSum>& sums);
Table<StragglerRow> StragglerTable();

}  // namespace penrose::analyze
