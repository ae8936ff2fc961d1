#pragma once

#include <bitset>

#include "trace/model/event.h"

// The hardware metrics of NVIDIA's and AMD's profilers that Penrose understands.
namespace penrose::trace {

struct Metric {
  // The first five follow the order of Counter.
  enum Role : uint8_t {
    kDram,
    kSm,
    kTensor,
    kOccupancy,
    kL2HitRate,
    kL2Hits,
    kL2Misses,
    kOperations,
    kOperationsPerCycle,
    kCycles,
    kDramBytes,
    // Counts only where there is no kDramBytes.
    kDramPart,
    kRoles,
  };

  bool is_percentage() const { return role <= kL2HitRate; }

  Role role;
  // What one unit of it adds to its role's sum.
  double weight = 1;
  // Metrics that measure the same share this, and only the first of them counts.
  size_t term = 0;
};

// By its name or its label, in any case; null if it is of no use here.
const Metric* FindMetric(std::string_view name);

// What was measured of one launch.
class Measurements {
 public:
  void Add(const Metric& metric, double value);
  // Sets the counters, the operations and the DRAM bytes.
  void ApplyTo(Kernel& kernel) const;

 private:
  std::optional<double> Sum(Metric::Role role) const;

  std::array<double, Metric::kRoles> sums_{};
  std::bitset<Metric::kRoles> roles_;
  std::bitset<128> terms_;
};

}  // namespace penrose::trace
