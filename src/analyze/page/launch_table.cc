#include "analyze/page/launch_table.h"

namespace penrose::analyze {

std::vector<LaunchRow> LaunchRows(const Analysis& analysis, const CommonClock& clock) {
  const auto if_known = [](int64_t value) {
    return value < 0 ? std::nullopt : std::optional(value);
  };
  std::set<LaunchSample> samples;
  for (const LaunchSamples* kept :
       {&analysis.sweep.random_launches, &analysis.sweep.slowest_launches}) {
    for (LaunchSample sample : kept->Kept()) {
      // A launch that is in both then counts once.
      sample.order = 0;
      samples.insert(sample);
    }
  }
  std::vector<LaunchRow> rows;
  for (const LaunchSample& sample : samples) {
    const Model::Group& group = analysis.model.groups[sample.group];
    rows.push_back(
        {.name = group.key->name,
         .short_name = group.short_name,
         .moment = {sample.device, {sample.start_ns, sample.start_ns + sample.duration_ns}},
         .is_slow = sample.is_slow,
         .at_ns = clock.FromDevice(sample.device, sample.start_ns),
         .queue_ns = if_known(sample.queue_ns),
         .transfer_bytes = if_known(sample.transfer_bytes),
         .transfer_ns = if_known(sample.transfer_ns),
         .wait_ns = if_known(sample.wait_ns),
         .slowdown = ShareOf(sample.duration_ns, group.median_ns)});
    if (!group.totals->counters.empty()) rows.back().counters = CounterRowOf(group);
  }
  return rows;
}

Table<LaunchRow> LaunchTable() {
  const auto duration = [](const LaunchRow& row) { return row.moment.time.length_ns(); };
  return Table<LaunchRow>("Launches")
      .Add("name", "Kernel", &LaunchRow::name)
      .ShownAs(&LaunchRow::short_name)
      .Add("is_slow", "", &LaunchRow::is_slow)
      .Add("at_ns", "Start", &LaunchRow::at_ns, Unit::kNanoseconds)
      .Add("queue_ns", "Queued", &LaunchRow::queue_ns, Unit::kNanoseconds)
      .Add("transfer_bytes", "Transfer size", &LaunchRow::transfer_bytes, Unit::kBytes)
      .Add("transfer_ns", "Transfer time", &LaunchRow::transfer_ns, Unit::kNanoseconds)
      .Add("wait_ns", "Stream wait", &LaunchRow::wait_ns, Unit::kNanoseconds)
      .Add("duration_ns", "Duration", duration, Unit::kNanoseconds)
      .Add("slowdown", "Over median", &LaunchRow::slowdown, Unit::kRatio)
      .Include(&LaunchRow::counters,
               CounterTable().Select({"dram_percent", "sm_percent", "tensor_percent",
                                      "occupancy_percent", "l2_hit_rate_percent", "flops_per_byte",
                                      "flops_per_s", "dram_bytes_per_s"}));
}

}  // namespace penrose::analyze
