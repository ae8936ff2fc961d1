#pragma once

#include <array>

#include "fleet/profile/tally.h"

// The histogram "speed": a job's launches a second, in the row of its driver.
namespace penrose::profile {

// A driver is known by the CUDA version that it supports, as nvidia-smi shows it: 12040 is 12.4.
struct DriverRange {
  int64_t first_version;
  std::string_view name;
};
constexpr auto kDrivers = std::to_array<DriverRange>({{0, "unknown"},
                                                      {1, "CUDA 12.7 or earlier"},
                                                      {12080, "CUDA 12.8 or 12.9"},
                                                      {13000, "CUDA 13.0"},
                                                      {13010, "CUDA 13.1"},
                                                      {13020, "CUDA 13.2"},
                                                      {13030, "CUDA 13.3"},
                                                      {13040, "CUDA 13.4 or later"}});

// Each column stands for one rate, five to a decade, from 4 to 630,000 a second.
constexpr size_t kSpeedColumns = 27;
double RateAt(double column);

// Divides the report between the two nearest columns, so that their mean is the rate's own place.
// The mean column of a sum therefore gives the exact geometric mean of its reports' rates.
void TallySpeed(double launches_per_s, int64_t driver_version, Tally& tally);

}  // namespace penrose::profile
