#include "fleet/roles/collector/bound.h"

namespace penrose::collector {
namespace {

// Makes an exact tie uncertain.
constexpr double kTie = 1e-9;

std::string_view KindAt(std::span<const Estimate> pressures) {
  const auto value = [&](std::string_view name) -> std::optional<double> {
    const auto found = std::ranges::find(pressures, name, &Estimate::name);
    return found == pressures.end() ? std::nullopt : std::optional(found->share);
  };
  const double idle = value("idle").value_or(0);
  const double transfers = value("transfers").value_or(0);
  if (idle + transfers >= kWaitingShare) {
    if (transfers > idle) return "transfer";
    return value("short_launches").value_or(0) >= 0.5 ? "launch" : "host";
  }
  const double dram = value("dram").value_or(0);
  const double tensor = value("tensor").value_or(0);
  if (std::max(dram, tensor) >= kBusyShare) return tensor > dram ? "tensor" : "memory";
  return value("dram") && value("tensor") ? "neither" : "unmeasured";
}

}  // namespace

Bound BoundOf(std::span<const Estimate> pressures) {
  Bound bound{KindAt(pressures)};
  std::vector<Estimate> ranges;
  for (const char* name : {"idle", "transfers", "short_launches", "dram", "tensor"}) {
    const auto found = std::ranges::find(pressures, name, &Estimate::name);
    ranges.push_back(found == pressures.end() ? Estimate{name, 0.5, 0.5} : *found);
  }
  for (size_t corner = 0; corner < (size_t{1} << ranges.size()); ++corner) {
    std::vector<Estimate> moved = ranges;
    for (size_t i = 0; i < moved.size(); ++i)
      moved[i].share += ((corner >> i) % 2 == 0 ? -1 : 1) * (moved[i].error + kTie);
    if (KindAt(moved) != bound.kind) bound.is_certain = false;
  }
  return bound;
}

}  // namespace penrose::collector
