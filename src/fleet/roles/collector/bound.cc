#include "fleet/roles/collector/bound.h"

namespace penrose::collector {
namespace {

// Makes an exact tie uncertain.
constexpr double kTie = 1e-9;

// The names of profile::PressuresOf(), and a value for each that was measured.
constexpr auto kPressureNames =
    std::to_array<std::string_view>({"idle", "transfers", "short_launches", "dram", "tensor"});
using PressureValues = std::array<std::optional<double>, kPressureNames.size()>;

BoundKind KindAt(const PressureValues& pressures) {
  const auto& [idle, transfers, short_launches, dram, tensor] = pressures;
  if (idle.value_or(0) + transfers.value_or(0) >= kWaitingShare) {
    if (transfers.value_or(0) > idle.value_or(0)) return BoundKind::kTransfer;
    if (!short_launches) return BoundKind::kUnmeasured;
    return *short_launches >= 0.5 ? BoundKind::kLaunch : BoundKind::kHost;
  }
  if (std::max(dram.value_or(0), tensor.value_or(0)) >= kBusyShare)
    return tensor.value_or(0) > dram.value_or(0) ? BoundKind::kTensor : BoundKind::kMemory;
  return dram && tensor ? BoundKind::kNeither : BoundKind::kUnmeasured;
}

}  // namespace

std::string_view NameOf(BoundKind kind) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"launch", "host", "transfer", "memory", "tensor", "neither", "unmeasured"});
  return kNames.at(static_cast<size_t>(kind));
}

Bound BoundOf(std::span<const Estimate> pressures) {
  PressureValues values;
  std::array<Estimate, kPressureNames.size()> ranges;
  for (size_t i = 0; i < values.size(); ++i) {
    const std::optional<Estimate> measured = FindEstimate(pressures, kPressureNames.at(i));
    if (measured) values.at(i) = measured->share;
    // A pressure that was not measured may be anything from 0 to 1.
    ranges.at(i) = measured.value_or(Estimate{.share = 0.5, .error = 0.5});
  }
  Bound bound{KindAt(values)};
  // Each bit of `corner` picks the low or the high end of one error bar.
  for (size_t corner = 0; corner < (size_t{1} << values.size()); ++corner) {
    for (size_t i = 0; i < values.size(); ++i)
      values.at(i) =
          ranges.at(i).share + (((corner >> i) % 2 == 0 ? -1 : 1) * (ranges.at(i).error + kTie));
    if (KindAt(values) != bound.kind) bound.is_certain = false;
  }
  return bound;
}

}  // namespace penrose::collector
