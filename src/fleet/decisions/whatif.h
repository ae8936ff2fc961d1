#pragma once

#include "fleet/roles/collector/pooler.h"

// What a pool would gain from faster kernels or hardware, by Amdahl's law.
// docs/designer/decisions.md has the model.
namespace penrose::decisions {

// A share of wall time, and the range in which it lies.
struct Share {
  double likely = 0;
  double low = 0;
  double high = 0;
};

// What can be made faster. The members of one kind do not overlap.
enum class Target : uint8_t { kClass, kFamily, kHardware };

constexpr auto kHardware =
    std::to_array<std::string_view>({"bandwidth", "tensor", "launch", "link"});

// One of `pools`, as the functions below take it, with valid shares. In a pool of several
// applications, jobs count by their hours. Here they count by their kernel time for the families,
// and by their idle time for the short launches.
collector::Pool AsModelled(const collector::Pool& pool, const collector::Pools& pools,
                           const profile::Layout& layout);

// The wall time that each member takes, or limits. It leaves out families that take none, and is
// empty if the kind was not measured.
std::map<std::string, Share> WallTimeBy(Target target, const collector::Pool& pool,
                                        const profile::Layout& layout);

// The share of the pool's traced reports whose limits come from counters, and not from a rule.
double CountedShare(const collector::Pool& pool);

struct WhatIf {
  Target target = Target::kClass;
  // By member: how many times as fast it is, from 1.
  std::map<std::string, double> factors;
};

// The share of wall time that is saved. Empty if the target was not measured.
std::optional<Share> SavingOf(const WhatIf& what_if, const collector::Pool& pool,
                              const profile::Layout& layout);

}  // namespace penrose::decisions
