#include "analyze/report/findings.h"

#include <fmt/ranges.h>

#include "analyze/report/program_findings.h"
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
  Finding finding;
};

double ShareOfGpuTime(const Report& report, Wide nanoseconds) {
  return Ratio(nanoseconds, report.time ? report.time->span_ns : report.kernel_ns.value_or(0));
}

std::string ShareText(OptionalNumber share) { return FormatShare(share.value_or(0)); }

Cost IdleCost(const Report& report) {
  if (!report.time || report.idle.empty() || report.lacks_work()) return {};
  const IdleRow& top = report.idle[0];
  const double share = ShareOfGpuTime(report, report.time->idle_ns);
  std::string sentence = fmt::format("{} idle {} of the time ({})",
                                     report.devices.size() > 1 ? "The GPUs are" : "The GPU is",
                                     FormatShare(share), TimeText(report.time->idle_ns));
  const std::string operators = IdleInOperators(report);
  const bool do_operators_say_more =
      !operators.empty() && IsWholeStep(timeline::StepEvidenceOf(top.range));
  if ((report.idle.size() > 1 || top.range != kNoRange) && !do_operators_say_more) {
    sentence += fmt::format(", and for {} of that the host is {}", ShareText(top.share),
                            RangeText(top.range));
  } else if (operators.empty()) {
    sentence += "; NVTX ranges or profiler annotations would show what the host does meanwhile";
  }
  sentence += "." + operators;
  const auto loader = std::ranges::find_if(report.idle, &IdleRow::is_data_loader);
  if (loader != report.idle.end() && ShareOfGpuTime(report, loader->idle_ns) >= kLeastCost) {
    if (!top.is_data_loader)
      sentence += fmt::format(" The data loader accounts for {}.", ShareText(loader->share));
    sentence += " More loader workers, or prefetching, may hide it.";
  }
  return {share, {sentence, Finding::kIdle, top.range}};
}

Cost CommunicationCost(const Report& report) {
  if (!report.time) return {};
  const int64_t exposed_ns = report.time->exposed_communication_ns;
  const double share = ShareOfGpuTime(report, exposed_ns);
  return {share,
          {fmt::format("Communication with no computation beside it takes {} of the time ({}); {} "
                       "of all communication is hidden.",
                       FormatShare(share), TimeText(exposed_ns),
                       FormatShare(1 - Ratio(exposed_ns, report.time->communication_ns))),
           Finding::kCommunication}};
}

Cost StragglerCost(const Report& report) {
  if (report.stragglers.empty()) return {};
  const StragglerRow& worst = report.stragglers[0];
  return {worst.share.value_or(0),
          {fmt::format("{} is a straggler: {}.", worst.name, worst.evidence), Finding::kStraggler}};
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
  return {share, {sentence + ".", Finding::kTransfers, row.direction}};
}

Cost SlowTransferCost(const Report& report, const TransferRow& row) {
  return {ShareOfGpuTime(report, row.beyond_median_ns),
          {fmt::format("Slow memory transfers ({}) cost {} beyond the median of their size; the "
                       "longest took {}.",
                       DirectionText(row.direction), TimeText(row.beyond_median_ns),
                       TimeText(row.spread.value_or(Spread()).max_ns)),
           Finding::kTransfers, row.direction}};
}

// Launches that should all take as long.
struct AlikeLaunches {
  Wide beyond_median_ns() const { return kernel_ns - (Wide{kernels} * spread.p50_ns); }

  const LaunchShape* kernel;
  // What they have in common.
  std::string likeness;
  int64_t kernels;
  int64_t kernel_ns;
  Spread spread;
};

// Of the launches whose durations vary, those with the most time beyond their median. One launch
// shape may serve many problems, so they go by operator and inputs where those are known.
Cost VariationCost(const Report& report) {
  std::vector<AlikeLaunches> all;
  for (const ShapeRow& row : report.shapes) {
    if (row.operator_shapes > 0 || !row.spread) continue;
    all.push_back({&row, row.grid ? "of one shape" : "(shapes not recorded)", row.kernels,
                   row.kernel_ns.value_or(0), *row.spread});
  }
  for (const OperatorKernelRow& row : report.operator_kernels) {
    const std::string inputs = row.input_dims.is_null() ? "(inputs not recorded)"
                                                        : "of " + Excerpt(DimsText(row.input_dims));
    all.push_back({&row.kernel, fmt::format("for {} {}", Excerpt(row.name), inputs), row.kernels,
                   row.kernel_ns, row.spread});
  }
  std::erase_if(all, [](const AlikeLaunches& own) {
    return own.kernels < 5 || own.spread.cv < kVaryingCv ||
           own.kernel->kernel_class == NameOf(trace::KernelClass::kCommunication);
  });
  if (all.empty()) return {};
  const AlikeLaunches& worst = *std::ranges::max_element(all, {}, &AlikeLaunches::beyond_median_ns);
  const Spread& spread = worst.spread;
  return {ShareOfGpuTime(report, worst.beyond_median_ns()),
          {fmt::format("{} varies at the greatest cost in time, {} beyond its median: its {} "
                       "launches {} take from {} to {}, with a median of {} (CV {:.2f}).",
                       worst.kernel->short_name, TimeText(worst.beyond_median_ns()), worst.kernels,
                       worst.likeness, TimeText(spread.min_ns), TimeText(spread.max_ns),
                       TimeText(spread.p50_ns), spread.cv.value_or(0)),
           Finding::kKernel, worst.kernel->name, spread.max_ns}};
}

Cost AnomalyCost(const Report& report, const AnomalyRow& worst) {
  const std::string trace =
      report.files.size() > 1 ? fmt::format("rank {}'s trace", worst.rank) : "the trace";
  return {ShareOfGpuTime(report, worst.lost_ns),
          {fmt::format("The worst anomaly, {} into {}, cost {}. Its likely cause is {}.",
                       TimeText(worst.offset_ns), trace, TimeText(worst.lost_ns), worst.cause),
           Finding::kAnomaly}};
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
    costs.push_back({0, variation.finding});
  costs = SortedDescending(std::move(costs), &Cost::share);
  costs.resize(std::min(costs.size(), kMostCosts));
  if (!report.anomalies.empty()) costs.push_back(AnomalyCost(report, report.anomalies[0]));
  return SortedDescending(std::move(costs), &Cost::share);
}

// Each function below gives a sentence, which is empty if it has nothing to say.

Finding WhatIsCut(const Report& report) {
  const auto cut = std::ranges::find_if(report.files, &FileRow::is_partial);
  if (cut == report.files.end()) return {};
  return {fmt::format("{} is cut short or damaged, {}; copy or record it again.",
                      report.files.size() == 1 ? "The file" : cut->file,
                      report.kernels > 0 ? "so these figures are of only a part of the run"
                                         : "and what is left has no GPU kernel"),
          Finding::kCutFile, cut->file};
}

std::string WhyNoKernels(const Report& report) {
  if (report.kernels > 0 || report.graphs > 0 || report.is_partial) return "";
  if (!report.counters.empty())
    return "This trace has counters but no kernel times, which Kineto does not record together.";
  if (report.skipped > 0) return "No GPU kernel could be read; the warnings say what was skipped.";
  if (report.selection) return fmt::format("No GPU kernel starts within {}.", *report.selection);
  return "There are no GPU kernels in this trace; was it recorded with CUDA or HIP activity on?";
}

std::string WhatGraphsHide(const Report& report) {
  if (report.graphs == 0 || !report.time) return "";
  return fmt::format(
      "For {} of the time the GPU runs CUDA graphs that were recorded without their kernels, which "
      "the kernels' figures therefore leave out.",
      FormatShare(ShareOfGpuTime(report, report.time->graph_ns)));
}

std::string WhyNoVerdict(const Report& report, const LaunchSummary& launches, int64_t idle_ns) {
  const std::string start = "The trace does not show what bounds the run: ";
  if (launches.lacks_work) {
    return start + fmt::format(
                       "no work was recorded for {}, so the GPU may be busy in the {} of the time "
                       "that looks idle. "
                       "Record fewer steps, so that the profiler's buffers suffice, or with graphs "
                       "turned off.",
                       Count(launches.without_work, "launch call"),
                       FormatShare(ShareOfGpuTime(report, idle_ns)));
  }
  const std::string share = FormatShare(ShareOfGpuTime(report, launches.unexplained_idle_ns));
  if (!launches.calls) {
    return start + fmt::format(
                       "the GPU is idle {} of the time, but there are no launch calls to tell "
                       "whether it waits for "
                       "the host. To have them, record PyTorch with CPU activity too, give Nsight "
                       "Systems' SQLite "
                       "export, or run rocprofv3 with --hip-trace.",
                       share);
  }
  if (launches.early_work > launches.unlaunched_kernels) {
    return start +
           fmt::format(
               "for {} of the time the GPU is idle before work that seems to start before its own "
               "launch. "
               "Record a shorter stretch, since clocks drift apart, or with a later profiler.",
               share);
  }
  return start + fmt::format(
                     "for {} of the time the GPU is idle before work whose launch call is not in "
                     "the trace. Record "
                     "the calls of the driver and of all threads too, or with a later profiler.",
                     share);
}

std::string WhatBoundsTheRun(const Report& report) {
  if (!report.launches || !report.time || report.kernels + report.graphs == 0) return "";
  const LaunchSummary& launches = *report.launches;
  if (launches.verdict == Verdict::kUnknown)
    return WhyNoVerdict(report, launches, report.time->idle_ns);
  if (launches.verdict == Verdict::kStalled) {
    return "Neither the host nor the kernels bound the run: the GPU idles with work queued, so it "
           "waits for something that the trace lacks, such as another process or earlier work.";
  }
  const std::string busy = FormatShare(ShareOfGpuTime(report, report.time->busy_ns));
  const std::string waiting = ShareText(launches.waiting_for_host_share);
  std::string sentence = fmt::format("The run is GPU-bound: the GPU is busy {} of the time", busy);
  if (launches.verdict == Verdict::kCpuBound) {
    sentence = fmt::format(
        "The run is CPU-bound: {} of GPU time passes waiting for the host's next launch", waiting);
  } else if (launches.verdict == Verdict::kMixed) {
    sentence = fmt::format(
        "Both the host and the GPU hold the run up: the GPU is busy {} of the time, and waits for "
        "the host's next launch for {}",
        busy, waiting);
  }
  if (launches.queuing)
    sentence += fmt::format(", and the median kernel is queued for {}",
                            TimeText(launches.queuing->spread.p50_ns));
  sentence += ".";
  if (launches.verdict == Verdict::kGpuBound &&
      2 * report.time->exposed_copy_ns > report.time->busy_ns)
    sentence += " It is copies, more than kernels, that keep the GPU busy.";
  return sentence;
}

Finding LargestKernel(const Report& report) {
  if (!report.kernel_ns)
    return {"The trace has no durations; with Nsight Compute, collect gpu__time_duration.sum too."};
  if (report.kernel_ns == 0) return {};
  const KernelRow& kernel = report.by_kernel[0];
  const bool is_by_operator = !report.operator_classes.empty();
  const ClassRow& kernel_class = (is_by_operator ? report.operator_classes : report.classes)[0];
  const auto is_weighted = [](const ClassRow& row) {
    return row.weighted_ns > row.kernel_ns.value_or(0);
  };
  return {
      fmt::format(
          "The largest kernel is {}, with {} of kernel time; the largest class{} is {}, with {}.{}",
          kernel.short_name, ShareText(kernel.share), is_by_operator ? " by operator" : "",
          kernel_class.kernel_class, ShareText(kernel_class.share),
          std::ranges::any_of(report.classes, is_weighted)
              ? " In shares, each tracing window counts for the time that it stands for."
              : ""),
      Finding::kKernel, kernel.name};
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

Finding WhatCountersShow(const Report& report) {
  // Kineto gives this name to a kernel whose name it lost.
  const auto named = std::ranges::find_if(
      report.counters, [](const CounterRow& row) { return row.name != "__missing__"; });
  if (named == report.counters.end()) return {};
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
  if (facts.empty()) return {};
  return {fmt::format("By its counters, {}: {}.", top.short_name, fmt::join(facts, ", ")),
          Finding::kCounters, top.name};
}

}  // namespace

std::vector<Finding> FindingsOf(const Report& report) {
  const bool is_gpu_bound = report.launches.value_or(LaunchSummary()).verdict == Verdict::kGpuBound;
  std::vector<Finding> findings = {WhatIsCut(report), {WhyNoKernels(report)}};
  for (const Cost& cost : LargestCosts(report)) findings.push_back(cost.finding);
  findings.insert(findings.end(),
                  {{WhatBoundsTheRun(report), is_gpu_bound ? Finding::kRun : Finding::kIdle},
                   {WhatGraphsHide(report), Finding::kGraphs},
                   {WhatThePathShows(report), Finding::kPath},
                   LargestOperators(report),
                   MostToGain(report),
                   LargestKernel(report),
                   {WhatHoldsMemory(report), Finding::kMemory},
                   {OverlapEffect(report), Finding::kTransfers},
                   WhatCountersShow(report)});
  std::erase_if(findings, [](const Finding& finding) { return finding.sentence.empty(); });
  return findings;
}

}  // namespace penrose::analyze
