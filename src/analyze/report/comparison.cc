#include "analyze/report/comparison.h"

#include <cmath>

#include "analyze/wording.h"
#include "common/base/text.h"

namespace penrose::analyze {
namespace {

// Stands for all ranges that are a data loader's.
constexpr std::string_view kLoaderRange = "data loader";
// A change of less than this share of the whole time gets no sentence.
constexpr double kLeastChange = 0.005;

// Of one GPU in one run, or in one of its steps.
struct Amount {
  double ns = 0;
  double launches = 0;
};

struct Change {
  double growth_ns() const { return after.ns - before.ns; }

  std::string name;
  Amount before;
  Amount after;
};
using Changes = std::map<std::string, Change>;

// A change that may explain the whole, and a clause that describes it.
struct Cause {
  double growth_ns = 0;
  std::string text;
};

// The number of steps that all of a trace's kernels amount to, going by the kernels in its marked
// steps. Empty unless the marked steps hold over half of the kernels.
std::optional<double> StepsOfWork(const Report& report) {
  if (!report.step_time) return std::nullopt;
  const StepSummary& steps = *report.step_time;
  if (steps.is_inferred || steps.kernels <= report.kernels / 2) return std::nullopt;
  return Ratio(steps.count, std::max<int64_t>(steps.processes, 1)) *
         static_cast<double>(report.kernels) / static_cast<double>(steps.kernels);
}

// Profilers and versions spell one kernel's name differently.
std::string MatchingKey(std::string_view kernel) {
  const trace::KernelName parsed = trace::ParseKernelName(kernel);
  std::string key = parsed.function + parsed.template_arguments;
  std::erase(key, ' ');
  return key;
}

class Comparer {
 public:
  Comparer(const Report& before, const Report& after, double threshold)
      : before_(&before),
        after_(&after),
        threshold_(threshold),
        has_timelines_(before.time && after.time),
        is_per_step_(has_timelines_ && StepsOfWork(before) && StepsOfWork(after)) {
    Collect(before, &Change::before);
    Collect(after, &Change::after);
  }

  // All but the two reports.
  Comparison Run() const {
    const Change& whole = totals_.at(has_timelines_ ? "elapsed" : "kernels");
    return {.threshold = threshold_,
            .is_slower = IsSlower(whole) || IsSlower(totals_.at("kernels")),
            .is_per_step = is_per_step_,
            .findings = Findings(whole),
            .totals = RowsOf(totals_),
            .idle = RowsOf(idle_),
            .classes = RowsOf(classes_),
            .by_kernel = RowsOf(kernels_)};
  }

 private:
  void Collect(const Report& report, Amount Change::* side) {
    // Dividing by this turns a sum over devices into that of one device, in one step.
    const auto devices = std::ranges::count_if(report.devices, &DeviceRow::is_main);
    const double units = static_cast<double>(std::max<ptrdiff_t>(devices, 1)) *
                         (is_per_step_ ? StepsOfWork(report).value_or(1) : 1);
    const auto add = [&](Changes& changes, const std::string& key, auto ns, int64_t launches = 0) {
      Change& change = changes[key];
      change.name = key;
      (change.*side).ns += static_cast<double>(ns) / units;
      (change.*side).launches += static_cast<double>(launches) / units;
    };
    add(totals_, "kernels", report.kernel_ns.value_or(0));
    for (const ClassRow& row : report.classes)
      add(classes_, row.kernel_class, row.kernel_ns.value_or(0));
    for (const KernelRow& row : report.by_kernel) {
      const std::string key = MatchingKey(row.name);
      add(kernels_, key, row.kernel_ns.value_or(0), row.kernels);
      kernels_[key].name = row.name;
    }
    if (!has_timelines_) return;
    const TotalTime time = report.time.value_or(TotalTime());
    const auto step_ns =
        static_cast<double>(report.step_time.value_or(StepSummary()).slowest_process_mean_ns);
    // A host that runs ahead ends its steps sooner than the GPU does, so the GPU's busy time is a
    // lower bound.
    add(totals_, "elapsed",
        is_per_step_ ? std::max(units * step_ns, static_cast<double>(time.busy_ns))
                     : units * static_cast<double>(time.elapsed_ns));
    add(totals_, "compute", time.compute_ns);
    add(totals_, "exposed_communication", time.exposed_communication_ns);
    add(totals_, "exposed_copy", time.exposed_copy_ns);
    add(totals_, "idle", time.idle_ns);
    for (const IdleRow& row : report.idle)
      add(idle_, row.is_data_loader ? std::string(kLoaderRange) : row.range, row.idle_ns);
  }

  bool IsSlower(const Change& change) const {
    return change.growth_ns() > threshold_ * change.before.ns;
  }

  std::vector<ChangeRow> RowsOf(const Changes& changes) const {
    std::vector<ChangeRow> rows;
    for (const auto& [key, change] : changes) {
      rows.push_back({.name = change.name,
                      .before_ns = std::llround(change.before.ns),
                      .after_ns = std::llround(change.after.ns),
                      .change_ns = std::llround(change.growth_ns()),
                      .change = Rounded(change.growth_ns() / change.before.ns),
                      .is_slower = IsSlower(change),
                      .before_kernels = Rounded(change.before.launches),
                      .after_kernels = Rounded(change.after.launches)});
    }
    return SortedDescending(std::move(rows), &ChangeRow::change_ns);
  }

  std::string FromTo(const Change& change) const {
    return fmt::format("from {} to {}{}", FormatNanoseconds(change.before.ns),
                       FormatNanoseconds(change.after.ns), is_per_step_ ? " a step" : "");
  }
  std::string Describe(std::string_view subject, const Change& change) const {
    return fmt::format("{} {} {}", subject, change.growth_ns() > 0 ? "grew" : "fell",
                       FromTo(change));
  }

  std::string DescribeKernel(const Change& change) const {
    const auto& [name, before, after] = change;
    const std::string text = Describe("the time in " + ShortName(name), change);
    if (before.launches == 0) return text + " (it is new)";
    if (after.launches == 0) return text + " (it is gone)";
    return text + fmt::format(" ({:.4g} launches of {} became {:.4g} of {})", before.launches,
                              FormatNanoseconds(before.ns / before.launches), after.launches,
                              FormatNanoseconds(after.ns / after.launches));
  }

  std::vector<Cause> Causes(double least_ns) const {
    std::vector<Cause> causes;
    const auto matters = [&](const Change& change) {
      return std::abs(change.growth_ns()) > least_ns;
    };
    for (const auto& [range, change] : idle_) {
      const std::string where = range == kLoaderRange ? "in the data loader" : RangeText(range);
      if (matters(change))
        causes.push_back(
            {change.growth_ns(), Describe("idle time with the host " + where, change)});
    }
    for (const auto& [key, change] : kernels_) {
      if (matters(change)) causes.push_back({change.growth_ns(), DescribeKernel(change)});
    }
    if (has_timelines_) {
      const Change& copies = totals_.at("exposed_copy");
      if (matters(copies))
        causes.push_back(
            {copies.growth_ns(), Describe("memory transfers with no kernel beside them", copies)});
    }
    return causes;
  }

  std::vector<std::string> Findings(const Change& whole) const {
    // The main cause is the largest change in the direction of the whole.
    const double sign = whole.growth_ns() < 0 ? -1 : 1;
    std::vector<Cause> causes =
        SortedDescending(Causes(kLeastChange * std::max(whole.before.ns, whole.after.ns)),
                         [&](const Cause& cause) { return sign * cause.growth_ns; });
    std::string first = "B takes as long as A";
    if (whole.growth_ns() != 0 && whole.before.ns > 0) {
      first = fmt::format("B takes {} {} time than A, {}",
                          FormatShare(std::abs(whole.growth_ns()) / whole.before.ns),
                          sign > 0 ? "more" : "less", FromTo(whole));
    }
    if (!causes.empty()) {
      first += "; above all, " + causes[0].text;
      causes.erase(causes.begin());
    }
    std::vector<std::string> findings = {first + "."};
    causes = SortedDescending(std::move(causes),
                              [](const Cause& cause) { return std::abs(cause.growth_ns); });
    for (size_t i = 0; i < std::min<size_t>(causes.size(), 3); ++i)
      findings.push_back("Also, " + causes[i].text + ".");
    if (has_timelines_ && IsSlower(totals_.at("kernels")))
      findings.push_back(Describe("In all, kernel time", totals_.at("kernels")) + ".");
    if (before_->stragglers.empty() && !after_->stragglers.empty())
      findings.push_back(fmt::format("In B, {} is a straggler.", after_->stragglers[0].name));
    const double launches = Ratio(after_->kernels, before_->kernels);
    if (!is_per_step_ && (launches > 1.5 || launches < 1 / 1.5)) {
      findings.push_back(
          fmt::format("B has {:.2g} times the kernels of A, and there are no steps to compare by: "
                      "did both record the same work?",
                      launches));
    }
    return findings;
  }

  const Report* before_;
  const Report* after_;
  double threshold_;
  bool has_timelines_;
  bool is_per_step_;
  Changes totals_;
  Changes idle_;
  Changes classes_;
  Changes kernels_;
};

}  // namespace

Comparison Compare(Report before, Report after, double threshold) {
  if (before.kernels == 0 || !before.kernel_ns) Fail("A has no kernel times to compare");
  if (after.kernels == 0 || !after.kernel_ns) Fail("B has no kernel times to compare");
  Comparison comparison = Comparer(before, after, threshold).Run();
  comparison.before = std::move(before);
  comparison.after = std::move(after);
  return comparison;
}

void RequireWithinThreshold(const Comparison& comparison) {
  if (comparison.is_slower)
    Fail("B's elapsed or kernel time exceeds A's by more than {:.12g}%",
         100 * comparison.threshold);
  if (comparison.after.is_partial) Fail("B is partial, so it cannot pass the threshold");
  if (comparison.after.files.size() < comparison.before.files.size())
    Fail("B has fewer traces than A, so it cannot pass the threshold");
}

}  // namespace penrose::analyze
