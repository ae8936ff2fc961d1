#include "analyze/report/straggler_table.h"

#include "analyze/wording.h"

namespace penrose::analyze {
namespace {

// The median of one figure over all devices but one.
class PeerMedian {
 public:
  PeerMedian(const std::vector<DeviceSum>& sums, Wide (*figure)(const DeviceSum&))
      : figure_(figure) {
    for (const DeviceSum& sum : sums) {
      if (sum.span_ns() > 0) sorted_.push_back(figure(sum));
    }
    std::ranges::sort(sorted_);
  }

  // `own` must have a span.
  Wide Without(const DeviceSum& own) const {
    if (sorted_.size() < 2) return 0;
    const size_t middle = (sorted_.size() - 1) / 2;
    return sorted_[figure_(own) <= sorted_[middle] ? middle + 1 : middle];
  }

 private:
  Wide (*figure_)(const DeviceSum&);
  std::vector<Wide> sorted_;
};

// From 80% to 125% of the usual count.
bool IsSimilarCount(Wide count, Wide usual) {
  return count > 0 && 5 * count >= 4 * usual && 4 * count <= 5 * usual;
}

}  // namespace

// A collective ends for all ranks when the last one arrives, so the straggler spends the least time
// in collectives. Without collectives, a straggler takes longer over the same number of kernels.
std::vector<StragglerRow> StragglerRows(const Analysis& analysis,
                                        const std::vector<DeviceSum>& sums) {
  const PeerMedian spans(sums, [](const DeviceSum& sum) { return sum.span_ns(); });
  const PeerMedian waits(sums, [](const DeviceSum& sum) { return sum.communication_ns; });
  const PeerMedian compute(sums, [](const DeviceSum& sum) { return sum.busy[kComputing]; });
  const PeerMedian collectives(
      sums, [](const DeviceSum& sum) -> Wide { return sum.communication_kernels; });
  const PeerMedian kernels(sums, [](const DeviceSum& sum) -> Wide { return sum.totals.kernels; });
  std::vector<StragglerRow> rows;
  for (uint32_t i = 0; i < sums.size(); ++i) {
    const DeviceSum& own = sums[i];
    if (own.span_ns() == 0) continue;
    const Wide span_ns = spans.Without(own);
    const Wide waits_ns = waits.Without(own);
    const Wide compute_ns = compute.Without(own);
    const Wide more_compute_ns = own.busy[kComputing] - compute_ns;
    const bool shares_collectives =
        IsSimilarCount(own.communication_kernels, collectives.Without(own));
    Wide delay_ns = 0;
    std::string evidence;
    if (shares_collectives && 5 * own.communication_ns < 4 * waits_ns) {
      delay_ns = waits_ns - own.communication_ns;
      evidence = fmt::format(
          "it spends {} in collectives where the others spend {}, so they wait for it; ",
          TimeText(own.communication_ns), TimeText(waits_ns));
      evidence += 2 * more_compute_ns >= delay_ns
                      ? fmt::format("it computes for {} longer", TimeText(more_compute_ns))
                      : "its kernels are not the reason, so look at its host";
    } else if (10 * more_compute_ns > compute_ns &&
               IsSimilarCount(own.totals.kernels, kernels.Without(own))) {
      delay_ns = more_compute_ns;
      evidence = fmt::format("it computes for {} where the others need {} for as many kernels",
                             TimeText(own.busy[kComputing]), TimeText(compute_ns));
    }
    // A delay of under 4% of the span is not worth naming.
    if (delay_ns == 0 || 25 * delay_ns < span_ns) continue;
    StragglerRow& row = rows.emplace_back(StragglerRow{DeviceIdOf(analysis, i)});
    row.name = DeviceText(analysis.model, i);
    row.delay_ns = Narrow(delay_ns);
    row.share = ShareOf(delay_ns, span_ns);
    row.evidence = evidence;
  }
  return SortedDescending(std::move(rows), &StragglerRow::delay_ns);
}

Table<StragglerRow> StragglerTable() {
  return Table<StragglerRow>("Stragglers")
      .Include(DeviceIdColumns())
      .Add("name", "GPU", &StragglerRow::name)
      .Add("delay_ns", "Delay", &StragglerRow::delay_ns, Unit::kNanoseconds)
      .Add("share", "Share", &StragglerRow::share, Unit::kShare)
      .Add("evidence", "Evidence", &StragglerRow::evidence, Unit::kSentence)
      .OnPage({"name", "delay_ns", "evidence"});
}

}  // namespace penrose::analyze
