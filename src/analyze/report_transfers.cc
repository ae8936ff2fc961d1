#include <cmath>

#include "analyze/report_sections.h"

namespace penrose::analyze {
namespace {

// How many times as long the first kernels take as the second, each against its own median.
Json SlowdownFactor(const Moments& these, const Moments& others) {
  if (these.count == 0 || others.count == 0) return nullptr;
  return Rounded(std::exp((these.mean() - others.mean()) / kLogSteps));
}

void AddEffects(const TransferEffects& effects, const Moments& otherwise, Json& row) {
  row["waiting_kernels"] = effects.kernels;
  row["wait_ns"] = Narrow(effects.wait_ns);
  row["r_size_wait"] = Rounded(effects.size_and_wait.r());
  row["r_latency_wait"] = Rounded(effects.latency_and_wait.r());
  row["r_size_slowdown"] = Rounded(effects.size_and_slowdown.r());
  row["r_latency_slowdown"] = Rounded(effects.latency_and_slowdown.r());
  row["slowdown"] = SlowdownFactor(effects.slowdown, otherwise);
  row["cohens_d"] = Rounded(StandardisedDifference(effects.slowdown, otherwise));
}

}  // namespace

void ReportTransfers(const Analysis& analysis, Json& report) {
  const Timeline& timeline = analysis.timeline;
  std::map<size_t, GroupTotals> by_direction;
  std::array<Wide, kDirections> sized_ns{};
  std::array<Wide, kDirections> beyond_median_ns{};
  int64_t copies = 0;
  int64_t memsets = 0;
  for (const Model::Group& group : analysis.model.groups) {
    if (!group.is_copy()) continue;
    by_direction[group.activity - kFirstCopy].Merge(*group.totals);
    if (const Distribution& durations = group.totals->durations; group.totals->bytes.count > 0) {
      sized_ns.at(group.activity - kFirstCopy) += durations.sum();
      beyond_median_ns.at(group.activity - kFirstCopy) +=
          durations.sum() - (Wide{durations.count()} * group.median_ns);
    }
    (group.is_transfer() ? copies : memsets) += group.totals->events;
  }
  Json rows = Json::array();
  for (const auto& [direction, totals] : by_direction) {
    Wide copying_ns = 0;
    Wide exposed_ns = 0;
    for (const auto& [device, time] : timeline.devices) {
      copying_ns += time.copying_ns.at(direction);
      exposed_ns += time.exposed_ns.at(direction);
    }
    const bool has_sizes = totals.bytes.count > 0 && totals.bytes.sum <= INT64_MAX;
    Json& row = rows.emplace_back(Json{
        {"direction", kDirectionNames.at(direction)},
        {"count", totals.events},
        {"without_size", totals.events - totals.bytes.count},
        {"bytes", has_sizes ? Json(static_cast<int64_t>(totals.bytes.sum)) : Json()},
        {"copy_ns", Narrow(totals.durations.sum())},
        {"bytes_per_s",
         has_sizes ? ShareOf(totals.bytes.sum * 1'000'000'000, sized_ns.at(direction)) : Json()},
        {"beyond_median_ns", Narrow(std::max<Wide>(beyond_median_ns.at(direction), 0))},
        {"exposed_ns", Narrow(exposed_ns)},
        {"overlap_share", ShareOf(copying_ns - exposed_ns, copying_ns)}});
    AddSpread(totals.durations, row);
    AddEffects(timeline.effects.at(direction), timeline.slowdown_otherwise, row);
  }
  report["copies"] = copies;
  report["memsets"] = memsets;
  report["transfers"] = SortedByMost(std::move(rows), "copy_ns");
  const Moments& beside = timeline.slowdown_beside_transfer;
  report["overlap"] = {
      {"kernels", beside.count},
      {"slowdown", SlowdownFactor(beside, timeline.slowdown_otherwise)},
      {"cohens_d", Rounded(StandardisedDifference(beside, timeline.slowdown_otherwise))}};
}

}  // namespace penrose::analyze
