#include "analyze/report/comparison.h"

#include <cmath>

#include "analyze/report/amounts.h"
#include "analyze/report/operator_changes.h"
#include "analyze/short_names.h"
#include "analyze/wording.h"
#include "common/base/text.h"

namespace penrose::analyze {
namespace {

// A change of less than this share of the whole time gets no sentence.
constexpr double kLeastChange = 0.005;

// The totals that no kernel and no range explains, and how a sentence calls them.
constexpr auto kOtherCauses = std::to_array<std::pair<const char*, const char*>>(
    {{"graphs", "the time in whole graphs"},
     {"exposed_copy", "memory transfers with no kernel beside them"},
     {"between_steps", "the time between the marked steps"}});

bool EndsAtAFixedTime(const Report& report) {
  return Contains(report.selection.value_or(""), "--to");
}

// Tools put one job's processes in one file or in several, and may or may not number their ranks.
bool HasFewerProcesses(const Report& report, const Report& other) {
  const auto count = [](const Report& of) {
    std::set<std::tuple<std::string, int64_t, int64_t>> processes;
    for (const StreamRow& row : of.streams) processes.emplace(row.file, row.rank, row.process);
    return processes.size();
  };
  return (report.files.size() < other.files.size() || report.ranks.size() < other.ranks.size()) &&
         count(report) < count(other);
}

struct Change {
  double growth_ns() const { return after.ns - before.ns; }

  std::string name;
  Amount before;
  Amount after;
  // Only of a kernel.
  std::string short_name;
};
using Changes = std::map<std::string, Change>;

// A change that may explain the whole, and a clause that describes it.
struct Cause {
  double growth_ns = 0;
  std::string text;
  bool is_operator = false;
};

Changes Pair(const AmountsByKey& before, const AmountsByKey& after) {
  Changes changes;
  for (const auto& [key, amount] : before) changes[key] = {amount.name, amount, {}};
  for (const auto& [key, amount] : after) changes[key] = {amount.name, changes[key].before, amount};
  return changes;
}

void AddShortNames(Changes& kernels) {
  std::set<std::string_view> names;
  for (const auto& [key, change] : kernels) names.insert(change.name);
  const std::map<std::string_view, std::string> short_names = ShortNamesOf(names);
  for (auto& [key, change] : kernels) change.short_name = short_names.at(change.name);
}

class Comparer {
 public:
  Comparer(const Report& before, const Report& after, double threshold)
      : before_(&before),
        after_(&after),
        threshold_(threshold),
        basis_(CommonBasis(before, after)) {
    const Amounts a = AmountsOf(before, basis_);
    const Amounts b = AmountsOf(after, basis_);
    totals_ = Pair(a.totals, b.totals);
    idle_ = Pair(a.idle, b.idle);
    classes_ = Pair(a.classes, b.classes);
    kernels_ = Pair(a.kernels, b.kernels);
    AddShortNames(kernels_);
    if (!a.operators.empty() && !b.operators.empty()) {
      operators_ = Pair(a.operators, b.operators);
      operator_classes_ = Pair(a.operator_classes, b.operator_classes);
    }
    if (!a.operator_shapes.empty() && !b.operator_shapes.empty())
      operator_shapes_ = Pair(a.operator_shapes, b.operator_shapes);
    work_ = totals_.at("kernels");
    if (totals_.contains("graphs")) {
      work_.before.ns += totals_.at("graphs").before.ns;
      work_.after.ns += totals_.at("graphs").after.ns;
    }
  }

  // All but the two reports.
  Comparison Run() const {
    const Change& whole = has_timelines() ? totals_.at("elapsed") : work_;
    return {.threshold = threshold_,
            .is_slower = IsSlower(whole) || IsSlower(work_),
            .is_per_step = is_per_step(),
            .findings = Findings(whole),
            .totals = RowsOf(totals_),
            .idle = RowsOf(idle_),
            .classes = RowsOf(classes_),
            .by_kernel = RowsOf(kernels_),
            .operators = RowsOf(operators_),
            .operator_shapes = RowsOf(operator_shapes_),
            .operator_classes = RowsOf(operator_classes_)};
  }

 private:
  bool has_timelines() const { return basis_ != Basis::kKernelsOnly; }
  bool is_per_step() const { return basis_ == Basis::kStep || basis_ == Basis::kEstimatedStep; }

  bool IsSlower(const Change& change) const {
    return change.growth_ns() > threshold_ * change.before.ns;
  }

  std::vector<ChangeRow> RowsOf(const Changes& changes) const {
    std::vector<ChangeRow> rows;
    for (const auto& [key, change] : changes) {
      const Amount& either = change.after.name.empty() ? change.before : change.after;
      rows.push_back({.name = change.name,
                      .before_ns = std::llround(change.before.ns),
                      .after_ns = std::llround(change.after.ns),
                      .change_ns = std::llround(change.growth_ns()),
                      .change = Rounded(change.growth_ns() / change.before.ns),
                      .is_slower = IsSlower(change),
                      .before_kernels = Rounded(change.before.launches),
                      .after_kernels = Rounded(change.after.launches),
                      .short_name = change.short_name,
                      .kernel_class = either.kernel_class,
                      .input_dims = either.input_dims});
    }
    return SortedDescending(std::move(rows), &ChangeRow::change_ns);
  }

  std::string FromTo(const Change& change) const {
    return fmt::format("from {} to {}{}", FormatNanoseconds(change.before.ns),
                       FormatNanoseconds(change.after.ns), is_per_step() ? " a step" : "");
  }
  std::string Describe(std::string_view subject, const Change& change) const {
    return fmt::format("{} {} {}", subject, change.growth_ns() > 0 ? "grew" : "fell",
                       FromTo(change));
  }

  std::string DescribeKernel(const Change& change) const {
    const auto& [name, before, after, short_name] = change;
    const std::string text = Describe("the time in " + short_name, change);
    if (before.launches == 0) return text + " (it is new)";
    if (after.launches == 0) return text + " (it is gone)";
    return text + fmt::format(" ({:.4g} launches of {} became {:.4g} of {})", before.launches,
                              FormatNanoseconds(before.ns / before.launches), after.launches,
                              FormatNanoseconds(after.ns / after.launches));
  }

  // Kernels' names change with the GPU and the library, and operators' do not. But work that moves
  // into a CUDA graph loses its operator, which would look like a gain.
  bool ExplainsByOperator() const {
    const auto rest = operators_.find(std::string(kNoOperator));
    if (rest == operators_.end()) return !operators_.empty();
    const double before = rest->second.before.ns / work_.before.ns;
    const double after = rest->second.after.ns / work_.after.ns;
    return std::max(before, after) < 0.5 && std::abs(after - before) < 0.1;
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
    const bool is_by_operator = ExplainsByOperator();
    for (const auto& [key, change] : is_by_operator ? operators_ : kernels_) {
      if (!matters(change)) continue;
      const std::string subject = "the time in " + OperatorText(key);
      causes.push_back({change.growth_ns(),
                        is_by_operator ? Describe(subject, change) : DescribeKernel(change),
                        is_by_operator});
    }
    for (const auto& [key, subject] : kOtherCauses) {
      if (const auto total = totals_.find(key); total != totals_.end() && matters(total->second))
        causes.push_back({total->second.growth_ns(), Describe(subject, total->second)});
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
    if (ExplainsByOperator()) {
      findings.push_back(GainsAndLosses(RowsOf(operators_), kLeastChange * work_.before.ns));
      std::erase(findings, "");
      std::erase_if(causes, [](const Cause& cause) { return cause.is_operator; });
    }
    causes = SortedDescending(std::move(causes),
                              [](const Cause& cause) { return std::abs(cause.growth_ns); });
    for (size_t i = 0; i < std::min<size_t>(causes.size(), 3); ++i)
      findings.push_back("Also, " + causes[i].text + ".");
    if (has_timelines() && IsSlower(work_))
      findings.push_back(Describe("In all, kernel time", work_) + ".");
    if (before_->stragglers.empty() && !after_->stragglers.empty())
      findings.push_back(fmt::format("In B, {} is a straggler.", after_->stragglers[0].name));
    std::ranges::move(Caveats(), std::back_inserter(findings));
    return findings;
  }

  // Why the figures may mislead.
  std::vector<std::string> Caveats() const {
    std::vector<std::string> caveats;
    for (const auto& [name, report] : {std::pair("A", before_), std::pair("B", after_)}) {
      if (report->lacks_work()) {
        caveats.push_back(fmt::format(
            "{} lacks the work of {}, so its kernel time is too low and its idle time too high.",
            name, Count(report->launches.value_or(LaunchSummary()).without_work, "launch call")));
      }
    }
    if ((before_->graphs > 0) != (after_->graphs > 0)) {
      caveats.push_back(
          fmt::format("Only {} has graphs that were recorded without their kernels, so single "
                      "kernels do not compare.",
                      before_->graphs > 0 ? "A" : "B"));
    } else if (const double launches =
                   Ratio(after_->kernels + after_->graphs, before_->kernels + before_->graphs);
               !is_per_step() && (launches > 1.5 || launches < 1 / 1.5)) {
      caveats.push_back(
          fmt::format("B has {:.2g} times the kernels of A, and there are no steps to compare by: "
                      "did both record the same work?",
                      launches));
    }
    if (!is_per_step() && EndsAtAFixedTime(*after_)) {
      caveats.emplace_back(
          "--to gives both runs the same time, however much work they did in it; compare the "
          "kernels' durations, or mark steps.");
    }
    if (basis_ == Basis::kEstimatedStep) {
      caveats.emplace_back(
          "Release 0.1.0 saved one of the analyses, so steps are timed on the host and their "
          "kernels estimated; analyse its trace again.");
    }
    return caveats;
  }

  const Report* before_;
  const Report* after_;
  double threshold_;
  Basis basis_;
  Changes totals_;
  Changes idle_;
  Changes classes_;
  Changes kernels_;
  Changes operators_;
  Changes operator_shapes_;
  Changes operator_classes_;
  // Of kernels and whole graphs, which hide theirs.
  Change work_;
};

}  // namespace

Comparison Compare(Report before, Report after, double threshold) {
  if (before.kernels + before.graphs == 0 || !before.kernel_ns)
    Fail("A has no kernel times to compare");
  if (after.kernels + after.graphs == 0 || !after.kernel_ns)
    Fail("B has no kernel times to compare");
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
  if (comparison.after.lacks_work())
    Fail("B lacks some of its work, so it cannot pass the threshold");
  if (HasFewerProcesses(comparison.after, comparison.before))
    Fail("B has fewer traces or ranks than A, so it cannot pass the threshold");
  if (!comparison.is_per_step && EndsAtAFixedTime(comparison.after))
    Fail("without steps, --to makes both runs equally long, so B cannot pass the threshold");
}

}  // namespace penrose::analyze
