#include "analyze/report_sections.h"
#include "analyze/wording.h"

namespace penrose::analyze {
namespace {

// Of one device or several.
struct UseSum {
  void Merge(const UseSum& other) {
    work.Merge(other.work);
    MergeInto(busy, other.busy);
    idle_ns += other.idle_ns;
    untraced_ns += other.untraced_ns;
    communication_ns += other.communication_ns;
    communication_kernels += other.communication_kernels;
  }
  Wide kernel_busy_ns() const { return busy[kComputing] + busy[kOnlyCommunicating]; }
  Wide span_ns() const { return kernel_busy_ns() + busy[kOnlyCopying] + idle_ns; }

  LaneTotals work;
  std::array<Wide, 3> busy{};
  Wide idle_ns = 0;
  Wide untraced_ns = 0;
  Wide communication_ns = 0;
  int64_t communication_kernels = 0;
};

UseSum UseOf(const Analysis& analysis, uint32_t device) {
  UseSum sum{analysis.model.devices[device].totals};
  const auto found = analysis.timeline.devices.find(device);
  if (found == analysis.timeline.devices.end()) return sum;
  const DeviceTime& time = found->second;
  std::ranges::copy(time.busy, sum.busy.begin());
  for (const auto& [label, idle_ns] : time.idle)
    (label == analysis.model.untraced ? sum.untraced_ns : sum.idle_ns) += idle_ns;
  sum.communication_ns = time.communication_ns;
  sum.communication_kernels = time.communication_kernels;
  return sum;
}

void AddWork(const LaneTotals& work, Json& row) {
  row["kernels"] = work.kernels;
  row["kernel_ns"] = TimeOrNull(work.kernel_ns, work.kernel_ns > 0 || !work.work.empty());
  row["copies_and_memsets"] = work.copies;
  row["copy_ns"] = Narrow(work.copy_ns);
}

void AddUse(const UseSum& sum, Json& row) {
  const auto add = [&](const char* key, Wide time) {
    row[key] = TimeOrNull(time, !sum.work.work.empty());
  };
  add("span_ns", sum.span_ns());
  add("busy_ns", sum.span_ns() - sum.idle_ns);
  add("kernel_busy_ns", sum.kernel_busy_ns());
  add("compute_ns", sum.busy[kComputing]);
  add("exposed_communication_ns", sum.busy[kOnlyCommunicating]);
  add("exposed_copy_ns", sum.busy[kOnlyCopying]);
  add("idle_ns", sum.idle_ns);
  add("communication_ns", sum.communication_ns);
  add("untraced_ns", sum.untraced_ns);
}

Json PlaceRow(const Analysis& analysis, const Model::Device& device) {
  return {{"file", analysis.gathered->files[device.source].path},
          {"rank", device.rank},
          {"device", device.id}};
}

// The median of one figure over all devices but one.
class Peers {
 public:
  Peers(const std::vector<UseSum>& sums, Wide (*figure)(const UseSum&)) : figure_(figure) {
    for (const UseSum& sum : sums) {
      if (sum.span_ns() > 0) sorted_.push_back(figure(sum));
    }
    std::ranges::sort(sorted_);
  }

  // `own` has a span.
  Wide Without(const UseSum& own) const {
    if (sorted_.size() < 2) return 0;
    const size_t middle = (sorted_.size() - 1) / 2;
    return sorted_[figure_(own) <= sorted_[middle] ? middle + 1 : middle];
  }

 private:
  Wide (*figure_)(const UseSum&);
  std::vector<Wide> sorted_;
};

// A collective ends for all when the last arrives, so the straggler is the one that waits least in
// them. Without collectives it is one that takes longer over the same number of kernels.
Json StragglerRows(const Analysis& analysis, const std::vector<UseSum>& sums) {
  Json rows = Json::array();
  const Peers spans(sums, [](const UseSum& sum) { return sum.span_ns(); });
  const Peers waits(sums, [](const UseSum& sum) { return sum.communication_ns; });
  const Peers compute(sums, [](const UseSum& sum) { return sum.busy[kComputing]; });
  const Peers collectives(sums,
                          [](const UseSum& sum) -> Wide { return sum.communication_kernels; });
  const Peers kernels(sums, [](const UseSum& sum) -> Wide { return sum.work.kernels; });
  const auto is_like = [](Wide count, Wide usual) {
    return count > 0 && 5 * count >= 4 * usual && 4 * count <= 5 * usual;
  };
  for (uint32_t i = 0; i < sums.size(); ++i) {
    const UseSum& own = sums[i];
    if (own.span_ns() == 0) continue;
    const Wide span_ns = spans.Without(own);
    const Wide waits_ns = waits.Without(own);
    const Wide compute_ns = compute.Without(own);
    const Wide more_compute_ns = own.busy[kComputing] - compute_ns;
    const bool shares_collectives = is_like(own.communication_kernels, collectives.Without(own));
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
               is_like(own.work.kernels, kernels.Without(own))) {
      delay_ns = more_compute_ns;
      evidence = fmt::format("it computes for {} where the others need {} for as many kernels",
                             TimeText(own.busy[kComputing]), TimeText(compute_ns));
    }
    if (delay_ns == 0 || 25 * delay_ns < span_ns) continue;
    Json& row = rows.emplace_back(PlaceRow(analysis, analysis.model.devices[i]));
    row["name"] = DeviceText(analysis.model, i);
    row["delay_ns"] = Narrow(delay_ns);
    row["share"] = ShareOf(delay_ns, span_ns);
    row["evidence"] = evidence;
  }
  return SortedByMost(std::move(rows), "delay_ns");
}

Json StreamRows(const Analysis& analysis) {
  Json rows = Json::array();
  for (const Model::Lane& lane : analysis.model.lanes) {
    if (lane.key->is_host) continue;
    Json& row = rows.emplace_back(PlaceRow(analysis, analysis.model.devices[lane.device]));
    row["process"] = lane.key->process;
    row["stream"] = lane.key->stream_or_thread;
    AddWork(*lane.totals, row);
  }
  return SortedByMost(std::move(rows), "kernel_ns");
}

}  // namespace

void ReportDevices(const Analysis& analysis, Json& report) {
  const Model& model = analysis.model;
  UseSum all;
  std::vector<UseSum> sums;
  std::map<int64_t, UseSum> by_rank;
  Json devices = Json::array();
  for (uint32_t i = 0; i < model.devices.size(); ++i) {
    const Model::Device& device = model.devices[i];
    const UseSum& sum = sums.emplace_back(UseOf(analysis, i));
    all.Merge(sum);
    by_rank[device.rank].Merge(sum);
    Json& row = devices.emplace_back(PlaceRow(analysis, device));
    row["name"] = device.name.empty() ? Json() : Json(device.name);
    row["is_main"] = device.is_main;
    AddWork(sum.work, row);
    AddUse(sum, row);
  }
  Json ranks = Json::array();
  for (const auto& [rank, sum] : by_rank) {
    Json& row = ranks.emplace_back(Json{{"rank", rank}});
    AddWork(sum.work, row);
    AddUse(sum, row);
  }
  Json time;
  if (!all.work.work.empty()) {
    time["elapsed_ns"] = Narrow(std::ranges::max(sums, {}, &UseSum::span_ns).span_ns());
    AddUse(all, time);
  }
  report["kernel_busy_ns"] =
      TimeOrNull(all.kernel_busy_ns(), all.work.kernels == 0 || !time.is_null());
  report["time"] = std::move(time);
  report["devices"] = std::move(devices);
  report["ranks"] = std::move(ranks);
  report["streams"] = StreamRows(analysis);
  report["stragglers"] = StragglerRows(analysis, sums);
}

}  // namespace penrose::analyze
