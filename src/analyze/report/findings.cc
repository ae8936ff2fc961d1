#include "analyze/report/findings.h"

#include <fmt/ranges.h>

#include "analyze/wording.h"
#include "common/base/text.h"

namespace penrose::analyze {
namespace {

// Besides the worst anomaly.
constexpr size_t kMostCosts = 4;
// A smaller share of the GPUs' time gets no sentence.
constexpr double kLeastCost = 0.02;
constexpr double kVaryingCv = 0.25;
// Cohen's "medium" effect, and the correlation that explains half of a variance.
constexpr double kNotableD = 0.5;
constexpr double kNotableR = 0.71;

// A loss of time, as a share of the GPUs' time, and the sentence on it.
struct Cost {
  double share = 0;
  std::string sentence;
};

double ShareOfGpuTime(const Report& report, Wide nanoseconds) {
  return Ratio(nanoseconds, report.time ? report.time->span_ns : report.kernel_ns.value_or(0));
}

std::string ShareText(OptionalNumber share) { return FormatShare(share.value_or(0)); }

Cost IdleCost(const Report& report) {
  if (!report.time || report.idle.empty()) return {};
  const IdleRow& top = report.idle[0];
  const double share = ShareOfGpuTime(report, report.time->idle_ns);
  std::string sentence = fmt::format("{} idle {} of the time ({})",
                                     report.devices.size() > 1 ? "The GPUs are" : "The GPU is",
                                     FormatShare(share), TimeText(report.time->idle_ns));
  if (report.idle.size() == 1 && top.range == kNoRange) {
    sentence += "; NVTX ranges or profiler annotations would show what the host does meanwhile.";
  } else {
    sentence += fmt::format(", and for {} of that the host is {}.", ShareText(top.share),
                            RangeText(top.range));
  }
  const auto loader = std::ranges::find_if(report.idle, &IdleRow::is_data_loader);
  if (loader != report.idle.end() && ShareOfGpuTime(report, loader->idle_ns) >= kLeastCost) {
    if (!top.is_data_loader)
      sentence += fmt::format(" The data loader accounts for {}.", ShareText(loader->share));
    sentence += " More loader workers, or prefetching, may hide it.";
  }
  return {share, sentence};
}

Cost CommunicationCost(const Report& report) {
  if (!report.time) return {};
  const int64_t exposed_ns = report.time->exposed_communication_ns;
  const double share = ShareOfGpuTime(report, exposed_ns);
  return {share,
          fmt::format("Communication with no computation beside it takes {} of the time ({}); {} "
                      "of all communication is hidden.",
                      FormatShare(share), TimeText(exposed_ns),
                      FormatShare(1 - Ratio(exposed_ns, report.time->communication_ns)))};
}

Cost StragglerCost(const Report& report) {
  if (report.stragglers.empty()) return {};
  const StragglerRow& worst = report.stragglers[0];
  return {worst.share.value_or(0),
          fmt::format("{} is a straggler: {}.", worst.name, worst.evidence)};
}

Cost ExposedTransferCost(const Report& report, const TransferRow& row) {
  const double share = ShareOfGpuTime(report, row.exposed_ns);
  const std::string direction = DirectionText(row.direction);
  std::string sentence =
      fmt::format("{} with no kernel beside them take {} of the time ({})",
                  direction == "memset" ? "Memsets" : fmt::format("Copies ({})", direction),
                  FormatShare(share), TimeText(row.exposed_ns));
  if (row.bytes_per_s) sentence += fmt::format(", at {}/s", FormatBytes(*row.bytes_per_s));
  if (const double r = row.r_latency_wait.value_or(0); r >= kNotableR) {
    sentence += fmt::format(
        "; their duration explains {} of the variation in how long the next kernel waits (r = "
        "{:.2f})",
        FormatShare(r * r), r);
  }
  return {share, sentence + "."};
}

Cost SlowTransferCost(const Report& report, const TransferRow& row) {
  return {ShareOfGpuTime(report, row.beyond_median_ns),
          fmt::format("Slow memory transfers ({}) cost {} beyond the median of their size; the "
                      "longest took {}.",
                      DirectionText(row.direction), TimeText(row.beyond_median_ns),
                      TimeText(row.spread.value_or(Spread()).max_ns))};
}

// Of the shapes whose durations vary, the one with the most time beyond its median.
Cost VariationCost(const Report& report) {
  const ShapeRow* worst = nullptr;
  Wide most_ns = 0;
  for (const ShapeRow& row : report.shapes) {
    const Spread spread = row.spread.value_or(Spread());
    const Wide beyond_ns = row.kernel_ns.value_or(0) - (Wide{row.kernels} * spread.p50_ns);
    if (row.kernels < 5 || spread.cv < kVaryingCv || beyond_ns <= most_ns ||
        row.kernel_class == NameOf(trace::KernelClass::kCommunication))
      continue;
    worst = &row;
    most_ns = beyond_ns;
  }
  if (worst == nullptr) return {};
  const Spread spread = worst->spread.value_or(Spread());
  return {
      ShareOfGpuTime(report, most_ns),
      fmt::format("{} varies the most: its {} launches {} take from {} to {}, with "
                  "a median of {} (CV {:.2f}).",
                  ShortName(worst->name), worst->kernels,
                  worst->grid ? "of one shape" : "(shapes not recorded)", TimeText(spread.min_ns),
                  TimeText(spread.max_ns), TimeText(spread.p50_ns), spread.cv.value_or(0))};
}

Cost AnomalyCost(const Report& report, const AnomalyRow& worst) {
  return {ShareOfGpuTime(report, worst.lost_ns),
          fmt::format("The worst anomaly, {} into the trace, cost {}. Its likely cause is {}.",
                      TimeText(worst.offset_ns), TimeText(worst.lost_ns), worst.cause)};
}

// The largest first.
std::vector<Cost> LargestCosts(const Report& report) {
  std::vector<Cost> costs = {IdleCost(report), CommunicationCost(report), StragglerCost(report)};
  for (const TransferRow& row : report.transfers) {
    costs.push_back(ExposedTransferCost(report, row));
    costs.push_back(SlowTransferCost(report, row));
  }
  std::erase_if(costs, [](const Cost& cost) { return cost.share < kLeastCost; });
  // A kernel that varies may only be doing different work, so it ranks below time that is surely
  // lost.
  if (const Cost variation = VariationCost(report); variation.share >= kLeastCost)
    costs.push_back({0, variation.sentence});
  costs = SortedDescending(std::move(costs), &Cost::share);
  costs.resize(std::min(costs.size(), kMostCosts));
  if (!report.anomalies.empty()) costs.push_back(AnomalyCost(report, report.anomalies[0]));
  return SortedDescending(std::move(costs), &Cost::share);
}

// Each function below gives a sentence, or "" if it has nothing to say.

std::string WhyNoKernels(const Report& report) {
  if (report.kernels > 0) return "";
  if (!report.counters.empty())
    return "This trace has counters but no kernel times, which Kineto does not record together.";
  if (report.skipped > 0) return "No GPU kernel could be read; the warnings say what was skipped.";
  return "There are no GPU kernels in this trace; was it recorded with CUDA or HIP activity on?";
}

std::string WhatBoundsTheRun(const Report& report) {
  if (!report.launches || !report.time || report.kernels == 0) return "";
  const LaunchSummary& launches = *report.launches;
  if (launches.verdict == Verdict::kStalled) {
    return "Neither the host nor the kernels bound the run: the GPU idles with work queued, so it "
           "waits for something that the trace lacks, such as another process or earlier work.";
  }
  std::string sentence =
      fmt::format("The run is {}: {} of GPU time passes ",
                  launches.verdict == Verdict::kCpuBound ? "CPU-bound" : "GPU-bound",
                  ShareText(launches.waiting_for_host_share));
  sentence +=
      launches.queuing
          ? fmt::format(
                "waiting for the host's next launch, and the median kernel is queued for {}.",
                TimeText(launches.queuing->spread.p50_ns))
          : "idle (the trace has no launch calls to confirm this).";
  if (launches.verdict == Verdict::kGpuBound &&
      report.time->exposed_copy_ns > report.time->kernel_busy_ns)
    sentence += " It is copies, more than kernels, that keep the GPU busy.";
  return sentence;
}

std::string LargestKernel(const Report& report) {
  if (!report.kernel_ns)
    return "The trace has no durations; with Nsight Compute, collect gpu__time_duration.sum too.";
  if (report.kernel_ns == 0) return "";
  const KernelRow& kernel = report.by_kernel[0];
  const ClassRow& kernel_class = report.classes[0];
  const auto is_weighted = [](const ClassRow& row) {
    return row.weighted_ns > row.kernel_ns.value_or(0);
  };
  return fmt::format(
      "The largest kernel is {}, with {} of kernel time; the largest class is {}, with {}.{}",
      ShortName(kernel.name), ShareText(kernel.share), kernel_class.kernel_class,
      ShareText(kernel_class.share),
      std::ranges::any_of(report.classes, is_weighted)
          ? " In shares, each tracing window counts for the time that it stands for."
          : "");
}

std::string OverlapEffect(const Report& report) {
  const double factor = report.overlap.slowdown.factor.value_or(0);
  const double cohens_d = report.overlap.slowdown.cohens_d.value_or(0);
  if (cohens_d < kNotableD || factor < 1.1) return "";
  return fmt::format(
      "Kernels that overlap a memory transfer take {:.2f} times as long as their "
      "like (Cohen's d = {:.1f}).",
      factor, cohens_d);
}

std::string WhatCountersShow(const Report& report) {
  // Kineto gives this name to a kernel whose name it lost.
  const auto named = std::ranges::find_if(
      report.counters, [](const CounterRow& row) { return row.name != "__missing__"; });
  if (named == report.counters.end()) return "";
  const CounterRow& top = *named;
  std::vector<std::string> facts;
  if (top.bound) facts.push_back(fmt::format("{}-bound", NameOf(*top.bound)));
  if (const OptionalNumber dram = top.percent(trace::Counter::kDram))
    facts.push_back(fmt::format("DRAM at {:.0f}% of its peak", *dram));
  if (const OptionalNumber sm = top.percent(trace::Counter::kSm))
    facts.push_back(fmt::format("compute units at {:.0f}%", *sm));
  if (top.flops_per_byte) {
    facts.push_back(fmt::format("{:.3g} FLOP a byte", *top.flops_per_byte));
  } else if (top.flops) {
    facts.push_back(fmt::format("{:.3g} FLOP a launch", *top.flops));
  }
  if (top.dram_bytes_per_s)
    facts.push_back(FormatBytes(*top.dram_bytes_per_s) + "/s of DRAM traffic");
  if (facts.empty()) return "";
  return fmt::format("By its counters, {}: {}.", ShortName(top.name), fmt::join(facts, ", "));
}

}  // namespace

std::vector<std::string> FindingsOf(const Report& report) {
  std::vector<std::string> findings = {WhyNoKernels(report)};
  for (const Cost& cost : LargestCosts(report)) findings.push_back(cost.sentence);
  findings.insert(findings.end(), {WhatBoundsTheRun(report), LargestKernel(report),
                                   OverlapEffect(report), WhatCountersShow(report)});
  std::erase(findings, "");
  return findings;
}

}  // namespace penrose::analyze
