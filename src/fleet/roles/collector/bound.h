#pragma once

#include "fleet/roles/collector/pool.h"

namespace penrose::collector {

// A GPU that waits for this share of its wall time is held back by what it waits for.
constexpr double kWaitingShare = 0.5;
// Otherwise DRAM or the tensor cores hold it back, if their mean activity reaches this.
constexpr double kBusyShare = 0.4;

enum class BoundKind : uint8_t {
  kLaunch,
  kHost,
  kTransfer,
  kMemory,
  kTensor,
  kNeither,
  kUnmeasured
};

std::string_view NameOf(BoundKind kind);

// What holds a pool's programs back; docs/designer/results.md has the rule.
struct Bound {
  BoundKind kind = BoundKind::kUnmeasured;
  // The kind is the same at every end of the error bars, and whatever the missing pressures are.
  bool is_certain = true;
};

Bound BoundOf(std::span<const Estimate> pressures);

}  // namespace penrose::collector
