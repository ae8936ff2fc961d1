#include "analyze/anomalies.h"

#include <fmt/core.h>

#include "analyze/collective_anomalies.h"
#include "analyze/wording.h"
#include "common/base/text.h"

namespace penrose::analyze {
namespace {

constexpr size_t kListedAnomalies = 10;
// A loss that happens this often is usual, and an anomaly must cost twice as much.
constexpr size_t kRecurringCount = 20;
// In a trace without steps, a gap that happens this often is usual.
constexpr size_t kUsualGaps = 10;
// An episode may span this many bins in a row that lost no time.
constexpr size_t kMostQuietBins = 2;

// Neighbouring bins that lost time.
struct Episode {
  void AddGap(const Gap& gap, Wide lost_ns) {
    // Time in which several devices are idle at once is counted once.
    if (gap.start_ns >= idle_until_ns) {
      idle_lost_ns += lost_ns;
    } else {
      idle_lost_ns = std::max(idle_lost_ns, lost_ns);
    }
    idle_until_ns = std::max(idle_until_ns, gap.start_ns + gap.length_ns);
    sum.longest_gap = std::max(sum.longest_gap, gap);
    sum.slow_extent.Add(gap.start_ns, gap.start_ns + gap.length_ns);
  }

  Wide lost_ns() const { return sum.lost_ns() + idle_lost_ns; }

  Bin sum;
  Wide idle_lost_ns = 0;
  int64_t idle_until_ns = INT64_MIN;
};

// Joins two episodes if the time between them is at most half of what each lost.
std::vector<Episode> JoinNeighbours(const std::vector<Episode>& episodes) {
  std::vector<Episode> joined;
  for (Episode episode : episodes) {
    while (!joined.empty() &&
           episode.sum.slow_extent.first_ns - joined.back().sum.slow_extent.last_ns <=
               std::min(episode.lost_ns(), joined.back().lost_ns()) / 2) {
      const bool stall_together = episode.sum.slow_extent.first_ns < joined.back().idle_until_ns;
      episode.idle_lost_ns = stall_together
                                 ? std::max(episode.idle_lost_ns, joined.back().idle_lost_ns)
                                 : episode.idle_lost_ns + joined.back().idle_lost_ns;
      episode.sum.Merge(joined.back().sum);
      joined.pop_back();
    }
    joined.push_back(episode);
  }
  return joined;
}

class AnomalyFinder {
 public:
  explicit AnomalyFinder(const Analysis& analysis)
      : analysis_(&analysis), model_(&analysis.model) {}

  std::vector<Anomaly> Run() {
    std::map<int64_t, std::vector<const Bin*>> by_source;
    for (const auto& [key, bin] : analysis_->sweep.bins) by_source[key.first].push_back(&bin);
    for (const auto& [source, bins] : by_source) {
      const size_t own = found_.size();
      FindEpisodes(source, bins);
      DropRecurring(own);
    }
    const size_t first = found_.size();
    AddCollectiveAnomalies(*analysis_, found_);
    DropRecurring(first);
    FindSlowSteps();
    SortFrom(0);
    found_.resize(std::min(found_.size(), kListedAnomalies));
    return std::move(found_);
  }

 private:
  void SortFrom(size_t first) {
    std::stable_sort(found_.begin() + static_cast<ptrdiff_t>(first), found_.end(),
                     [](const Anomaly& a, const Anomaly& b) { return a.lost_ns > b.lost_ns; });
  }

  void DropRecurring(size_t first) {
    SortFrom(first);
    if (found_.size() < first + kRecurringCount) return;
    const Wide recurring_ns = found_[first + kRecurringCount - 1].lost_ns;
    while (found_.size() > first && found_.back().lost_ns < 2 * recurring_ns) found_.pop_back();
  }

  MissingWork MissingOn(uint32_t device) const {
    return analysis_->missing_work.Of(model_->processes[model_->devices[device].process]);
  }

  // The longest gap that counts as usual. It must occur in at least half of the trace's eighths,
  // and in every other step or, without steps, ten times.
  int64_t UsualLongGap(int64_t source, const std::vector<const Bin*>& bins) const {
    const auto device = std::ranges::find(model_->devices, source, &Model::Device::source);
    const size_t steps =
        std::ranges::equal_range(analysis_->steps.all, device->process, {}, &Step::process).size();
    const size_t times =
        std::min(steps > 0 ? std::min(steps / 2, kRecurringCount) : kUsualGaps, bins.size() / 16);
    std::vector<int64_t> gaps;
    gaps.reserve(bins.size());
    for (const Bin* bin : bins) gaps.push_back(bin->longest_gap.length_ns);
    std::ranges::sort(gaps, std::greater());
    std::vector<int64_t> longest(std::min<size_t>(bins.size(), 8));
    for (size_t i = 0; i < bins.size(); ++i) {
      int64_t& part = longest[i * longest.size() / bins.size()];
      part = std::max(part, bins[i]->longest_gap.length_ns);
    }
    std::erase(longest, 0);
    return std::min(LowerMedian(longest), gaps[std::max<size_t>(times, 1) - 1]);
  }

  void FindEpisodes(int64_t number, const std::vector<const Bin*>& bins) {
    const Model::Source& source = model_->sources[number];
    std::vector<Wide> losses;
    losses.reserve(bins.size());
    for (const Bin* bin : bins) losses.push_back(bin->lost_ns());
    // A bin is slow if it loses three times the median loss or a quarter of its length, whichever
    // is less, plus 2% of its length.
    const Wide usual_loss_ns =
        std::min<Wide>(3 * LowerMedian(losses), source.bin_ns / 4) + (source.bin_ns / 50);
    const int64_t usual_gap_ns = UsualLongGap(number, bins);
    const int64_t least_ns = LeastAnomalyNs(source);

    std::vector<Episode> episodes;
    size_t last = 0;
    for (size_t i = 0; i < bins.size(); ++i) {
      const Gap& gap = bins[i]->longest_gap;
      const bool is_slow = losses[i] > usual_loss_ns;
      // A gap may be work that the trace lacks.
      const bool is_stalled = gap.length_ns - usual_gap_ns > std::max(usual_gap_ns, least_ns) &&
                              analysis_->sweep.LabelOf(gap) != model_->untraced &&
                              !MissingOn(gap.device).is_serious();
      if (!is_slow && !is_stalled) continue;
      if (episodes.empty() || i > last + kMostQuietBins + 1) episodes.emplace_back();
      last = i;
      if (is_slow)
        episodes.back().sum.Merge(
            {bins[i]->slow_kernels, bins[i]->slow_copies, bins[i]->slow_extent});
      if (is_stalled) episodes.back().AddGap(gap, gap.length_ns - usual_gap_ns);
    }
    std::erase_if(episodes,
                  [&](const Episode& episode) { return 4 * episode.lost_ns() < least_ns; });
    for (const Episode& episode : JoinNeighbours(episodes)) {
      const Wide lost_ns = episode.lost_ns();
      if (lost_ns >= least_ns)
        Explain(episode, found_.emplace_back(Anomaly{number, episode.sum.slow_extent, lost_ns}));
    }
  }

  // Blames slow work before waiting, since idle time is usually its effect.
  void Explain(const Episode& episode, Anomaly& anomaly) const {
    const SlowEvents& kernels = episode.sum.slow_kernels;
    const SlowEvents& transfers = episode.sum.slow_copies;
    const Wide shared_ns = std::min(kernels.lost_beside_transfer_ns, 4 * transfers.lost_ns);
    const bool is_transfer = transfers.lost_ns + shared_ns > kernels.lost_ns - shared_ns;
    const SlowEvents& work = is_transfer ? transfers : kernels;
    if (2 * work.lost_ns >= episode.idle_lost_ns && work.events > 0) {
      anomaly.kind = is_transfer ? "slow_transfer" : "slow_kernels";
      anomaly.cause = is_transfer ? SlowTransfers(work) : SlowKernels(work);
      anomaly.device = work.worst.device;
    } else {
      const Gap& gap = episode.sum.longest_gap;
      const uint32_t label = analysis_->sweep.LabelOf(gap);
      anomaly.kind = "idle";
      anomaly.cause = fmt::format("idle time: {} had no work for {}",
                                  DeviceText(*model_, gap.device), TimeText(gap.length_ns));
      if (label != model_->no_range)
        anomaly.cause += " while the host was " + RangeText(model_->labels[label].name);
      if (MissingOn(gap.device).share() > 0)
        anomaly.cause += ", unless it ran work that the trace lacks";
      anomaly.device = gap.device;
    }
  }

  static double Factor(const SlowEvents& slow) {
    return Ratio(slow.duration_ns, std::max<Wide>(slow.duration_ns - slow.lost_ns, 1));
  }

  std::string DurationText(const SlowEvents::Worst& worst) const {
    return fmt::format("on {} took {}, against a usual {}", DeviceText(*model_, worst.device),
                       TimeText(worst.duration_ns), TimeText(worst.duration_ns - worst.lost_ns));
  }

  std::string SlowKernels(const SlowEvents& slow) const {
    const std::string worst =
        model_->groups[slow.worst.group].short_name + " " + DurationText(slow.worst);
    const char* beside =
        2 * slow.lost_beside_transfer_ns > slow.lost_ns ? " during memory transfers" : "";
    if (slow.events == 1) return fmt::format("a slow kernel{}: {}", beside, worst);
    return fmt::format("slow kernels{}: {} ran {:.1f} times as long as usual; {}", beside,
                       slow.events, Factor(slow), worst);
  }

  std::string SlowTransfers(const SlowEvents& slow) const {
    const Model::Group& group = model_->groups[slow.worst.group];
    std::string worst = group.is_transfer()
                            ? "a " + DirectionText(kDirectionNames.at(group.direction())) + " copy"
                            : "a memset";
    if (group.key->direction == trace::CopyKind::kOther) worst = "a copy";
    if (group.totals->bytes.count > 0) worst += " of " + FormatBytes(group.totals->bytes.mean());
    worst += " " + DurationText(slow.worst);
    if (slow.events == 1) return "a slow memory transfer: " + worst;
    return fmt::format("slow memory transfers: {} ran {:.1f} times as long as usual; {}",
                       slow.events, Factor(slow), worst);
  }

  // Episodes miss a host that is slow throughout a step, since it leaves no single long gap.
  void FindSlowSteps() {
    const std::vector<Step>& steps = analysis_->steps.all;
    std::map<uint32_t, std::vector<int64_t>> durations;
    for (const Step& step : steps) durations[step.process].push_back(step.duration_ns());
    std::map<uint32_t, int64_t> medians;
    for (const auto& [process, own] : durations) {
      if (own.size() >= 4) medians[process] = LowerMedian(own);
    }
    const size_t first = found_.size();
    for (size_t i = 0; i < steps.size(); ++i) {
      const auto median = medians.find(steps[i].process);
      if (median != medians.end()) NoteIfSlow(i, median->second, first);
    }
    DropRecurring(first);
  }

  void NoteIfSlow(size_t number, int64_t median_ns, size_t episodes) {
    const Step& step = analysis_->steps.all[number];
    const int64_t lost_ns = step.duration_ns() - median_ns;
    if (lost_ns <= median_ns / 2) return;
    const auto device = std::ranges::find(model_->devices, step.process, &Model::Device::process);
    const auto own = static_cast<uint32_t>(device - model_->devices.begin());
    for (const Anomaly& other : std::span(found_).first(episodes)) {
      if (Overlaps(*analysis_, other, own, step.gpu) && 3 * other.lost_ns >= lost_ns) return;
    }
    std::string cause =
        fmt::format("a slow step: step {} took {}, against a median of {}", step.number,
                    TimeText(lost_ns + median_ns), TimeText(median_ns));
    if (const auto idle = analysis_->sweep.step_idle.find(number);
        idle != analysis_->sweep.step_idle.end()) {
      const uint32_t label = MainLabel(idle->second);
      if (label == model_->untraced) return;
      if (3 * idle->second.at(label) >= lost_ns)
        cause +=
            fmt::format("; the GPU was idle for {} while the host was {}",
                        TimeText(idle->second.at(label)), RangeText(model_->labels[label].name));
    }
    // Ranks that share collectives are all slow in one step.
    if (slow_steps_.emplace(analysis_->collectives.clocks[own].master, step.number).second)
      found_.push_back({device->source, step.gpu, lost_ns, "slow_step", cause, own});
  }

  const Analysis* analysis_;
  const Model* model_;
  std::vector<Anomaly> found_;
  // By the device that leads the clock, and the step's number.
  std::set<std::pair<uint32_t, int64_t>> slow_steps_;
};

}  // namespace

int64_t LeastAnomalyNs(const Model::Source& source) {
  return std::clamp<int64_t>(source.work.length_ns() / 100, 20'000, 1'000'000);
}

bool Overlaps(const Analysis& analysis, const Anomaly& anomaly, uint32_t device, Extent time) {
  const Clock& its = analysis.collectives.clocks[anomaly.device];
  const Clock& own = analysis.collectives.clocks[device];
  if (its.master != own.master && anomaly.source != analysis.model.devices[device].source)
    return false;
  const int64_t shift_ns = its.master == own.master ? its.offset_ns - own.offset_ns : 0;
  return anomaly.window.first_ns + shift_ns < time.last_ns &&
         anomaly.window.last_ns + shift_ns > time.first_ns;
}

std::vector<Anomaly> FindAnomalies(const Analysis& analysis) {
  return AnomalyFinder(analysis).Run();
}

}  // namespace penrose::analyze
