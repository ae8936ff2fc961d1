#include "analyze/report/transfer_tables.h"

#include <cmath>

namespace penrose::analyze {
namespace {

// The moments are of logarithms.
Slowdown SlowdownOf(const Moments& these, const Moments& others) {
  Slowdown slowdown{.cohens_d = Rounded(StandardisedDifference(these, others))};
  if (these.count > 0 && others.count > 0)
    slowdown.factor = Rounded(std::exp((these.mean() - others.mean()) / kLogSteps));
  return slowdown;
}

Table<Slowdown> SlowdownColumns() {
  return Table<Slowdown>()
      .Add("slowdown", "Slowdown", &Slowdown::factor)
      .Add("cohens_d", "d", &Slowdown::cohens_d);
}

// Of the transfers in one direction.
struct TransferSum {
  void Add(const Model::Group& group) {
    totals.Merge(*group.totals);
    if (group.totals->bytes.count == 0) return;
    const Distribution& durations = group.totals->durations;
    with_size_ns += durations.sum();
    beyond_median_ns += durations.sum() - (Wide{durations.count()} * group.median_ns);
  }

  GroupTotals totals;
  Wide with_size_ns = 0;
  Wide beyond_median_ns = 0;
};

TransferRow TransferRowOf(size_t direction, const TransferSum& sum, const SweepResult& sweep) {
  Wide copying_ns = 0;
  Wide exposed_ns = 0;
  for (const auto& [device, time] : sweep.devices) {
    copying_ns += time.copying_ns.at(direction);
    exposed_ns += time.exposed_ns.at(direction);
  }
  const Moments& bytes = sum.totals.bytes;
  const TransferEffects& effects = sweep.effects.at(direction);
  TransferRow row{.direction = std::string(kDirectionNames.at(direction)),
                  .count = sum.totals.events,
                  .without_size = sum.totals.events - bytes.count,
                  .copy_ns = Narrow(sum.totals.durations.sum()),
                  .beyond_median_ns = Narrow(std::max<Wide>(sum.beyond_median_ns, 0)),
                  .exposed_ns = Narrow(exposed_ns),
                  .overlap_share = ShareOf(copying_ns - exposed_ns, copying_ns),
                  .spread = SpreadOf(sum.totals.durations),
                  .waiting_kernels = effects.kernels,
                  .wait_ns = Narrow(effects.wait_ns),
                  .r_size_wait = Rounded(effects.size_and_wait.r()),
                  .r_latency_wait = Rounded(effects.latency_and_wait.r()),
                  .r_size_slowdown = Rounded(effects.size_and_slowdown.r()),
                  .r_latency_slowdown = Rounded(effects.latency_and_slowdown.r()),
                  .slowdown = SlowdownOf(effects.slowdown, sweep.slowdown_otherwise)};
  if (bytes.count > 0 && bytes.sum <= INT64_MAX) {
    row.bytes = static_cast<int64_t>(bytes.sum);
    row.bytes_per_s = ShareOf(bytes.sum * 1'000'000'000, sum.with_size_ns);
  }
  return row;
}

}  // namespace

std::vector<TransferRow> TransferRows(const Analysis& analysis) {
  std::map<size_t, TransferSum> by_direction;
  for (const Model::Group& group : analysis.model.groups) {
    if (group.is_copy()) by_direction[group.direction()].Add(group);
  }
  std::vector<TransferRow> rows;
  for (const auto& [direction, sum] : by_direction)
    rows.push_back(TransferRowOf(direction, sum, analysis.sweep));
  return SortedDescending(std::move(rows), &TransferRow::copy_ns);
}

Table<TransferRow> TransferTable() {
  using Row = TransferRow;
  const present::Keys shown = {"direction", "count",  "bytes",      "copy_ns",      "bytes_per_s",
                               "p50_ns",    "max_ns", "exposed_ns", "overlap_share"};
  return Table<Row>("Memory transfers")
      .Add("direction", "Direction", &Row::direction)
      .Add("count", "Count", &Row::count)
      .Add("without_size", "Without size", &Row::without_size)
      .Add("bytes", "Size", &Row::bytes, Unit::kBytes)
      .Add("copy_ns", "Time", &Row::copy_ns, Unit::kNanoseconds)
      .Add("bytes_per_s", "Rate", &Row::bytes_per_s, Unit::kBytesPerSecond)
      .Add("beyond_median_ns", "Beyond median", &Row::beyond_median_ns, Unit::kNanoseconds)
      .Add("exposed_ns", "Exposed", &Row::exposed_ns, Unit::kNanoseconds)
      .Add("overlap_share", "Overlap", &Row::overlap_share, Unit::kShare)
      .Include(&Row::spread, SpreadColumns())
      .Add("waiting_kernels", "Kernels", &Row::waiting_kernels)
      .Add("wait_ns", "Waited", &Row::wait_ns, Unit::kNanoseconds)
      .Add("r_size_wait", "r size/wait", &Row::r_size_wait, Unit::kRatio)
      .Add("r_latency_wait", "r latency/wait", &Row::r_latency_wait, Unit::kRatio)
      .Add("r_size_slowdown", "r size/slowdown", &Row::r_size_slowdown, Unit::kRatio)
      .Add("r_latency_slowdown", "r latency/slowdown", &Row::r_latency_slowdown, Unit::kRatio)
      .Include(&Row::slowdown, SlowdownColumns())
      .InText(shown)
      .OnPage(shown);
}

std::vector<TransferRow> WithWaitingKernels(std::vector<TransferRow> rows) {
  std::erase_if(rows, [](const TransferRow& row) { return row.waiting_kernels == 0; });
  return rows;
}

Table<TransferRow> WaitingKernelTable() {
  const present::Keys shown = {"direction",      "waiting_kernels", "wait_ns", "r_size_wait",
                               "r_latency_wait", "slowdown",        "cohens_d"};
  return TransferTable()
      .Titled("Kernels that wait for a transfer (r: correlation of logarithms; d: Cohen's)")
      .InText(shown)
      .OnPage(shown);
}

OverlapSummary OverlapSummaryOf(const SweepResult& sweep) {
  const Moments& beside = sweep.slowdown_beside_transfer;
  return {.kernels = beside.count, .slowdown = SlowdownOf(beside, sweep.slowdown_otherwise)};
}

Table<OverlapSummary> OverlapSummaryTable() {
  return Table<OverlapSummary>()
      .Add("kernels", "Kernels", &OverlapSummary::kernels)
      .Include(&OverlapSummary::slowdown, SlowdownColumns());
}

}  // namespace penrose::analyze
