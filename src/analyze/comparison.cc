#include "analyze/comparison.h"

#include "analyze/figures.h"
#include "analyze/wording.h"
#include "common/base/text.h"

namespace penrose::analyze {
namespace {

constexpr std::string_view kLoaderRange = "data loader";
// Of the whole time; a smaller change gets no sentence.
constexpr double kNoticeable = 0.005;

struct Change {
  double growth_ns() const { return ns[1] - ns[0]; }

  // Before and after.
  std::array<double, 2> ns{};
  std::array<double, 2> launches{};
  std::string name;
};
using Changes = std::map<std::string, Change>;

// How many steps all of a trace's kernels amount to, going by those launched in its marked steps.
// Empty if those hold under half of them.
std::optional<double> StepsOfWork(const Json& report) {
  const Json& steps = report.at("step_time");
  const double kernels = NumberIn(report, "kernels");
  if (steps.is_null() || steps.at("is_inferred") == true ||
      2 * NumberIn(steps, "kernels") <= kernels)
    return std::nullopt;
  return NumberIn(steps, "count") / std::max(NumberIn(steps, "processes"), 1.0) * kernels /
         NumberIn(steps, "kernels");
}

class Comparer {
 public:
  Comparer(const Json& before, const Json& after, double threshold)
      : reports_{&before, &after}, threshold_(threshold) {
    const auto both_have = [&](const char* key) {
      return !before.at(key).is_null() && !after.at(key).is_null();
    };
    has_timelines_ = both_have("time");
    is_per_step_ = has_timelines_ && StepsOfWork(before) && StepsOfWork(after);
    for (size_t side = 0; side < 2; ++side) Collect(side, *reports_.at(side));
  }

  Json Run() {
    const Change& whole = totals_[has_timelines_ ? "elapsed" : "kernels"];
    const bool is_slower = IsSlower(whole) || IsSlower(totals_["kernels"]);
    Json result = {
        {"slower", is_slower}, {"threshold", threshold_}, {"per", is_per_step_ ? "step" : "trace"}};
    for (const char* key : {"kernels", "kernel_ns", "kernel_busy_ns", "partial", "anomalies"})
      result[key] = reports_[1]->at(key);
    for (size_t side = 0; side < 2; ++side) {
      Json& summary = result[side == 0 ? "before" : "after"];
      for (const char* key :
           {"files", "kernels", "kernel_ns", "kernel_busy_ns", "partial", "time", "step_time"})
        summary[key] = reports_.at(side)->at(key);
    }
    result["findings"] = Findings(whole);
    result["totals"] = RowsOf(totals_);
    result["idle"] = RowsOf(idle_);
    result["classes"] = RowsOf(classes_);
    result["by_kernel"] = RowsOf(kernels_);
    return result;
  }

 private:
  void Collect(size_t side, const Json& report) {
    if (NumberIn(report, "kernels") == 0 || report.at("kernel_ns").is_null())
      Fail("{} has no kernel times to compare", side == 0 ? "A" : "B");
    const Json& steps = report.at("step_time");
    // Sums over devices become those of one device, in one step.
    const auto devices = std::ranges::count_if(
        report.at("devices"), [](const Json& row) { return row.at("is_main") == true; });
    const double units = static_cast<double>(std::max<ptrdiff_t>(devices, 1)) *
                         (is_per_step_ ? StepsOfWork(report).value_or(1) : 1);
    const auto add = [&](Changes& changes, const std::string& key, const std::string& name,
                         double ns, double launches = 0) {
      Change& change = changes[key];
      change.name = name;
      change.ns.at(side) += ns / units;
      change.launches.at(side) += launches / units;
    };
    add(totals_, "kernels", "kernels", NumberIn(report, "kernel_ns"));
    for (const Json& row : report.at("classes"))
      add(classes_, row.at("class"), row.at("class"), NumberIn(row, "kernel_ns"));
    for (const Json& row : report.at("by_kernel")) {
      // Profilers and versions spell one kernel differently.
      const std::string name = row.at("name");
      const trace::KernelName parsed = trace::ParseKernelName(name);
      std::string key = parsed.function + parsed.template_arguments;
      std::erase(key, ' ');
      add(kernels_, key, name, NumberIn(row, "kernel_ns"), NumberIn(row, "kernels"));
    }
    if (!has_timelines_) return;
    const Json& time = report.at("time");
    // A host that runs ahead ends its steps sooner than the GPU does.
    add(totals_, "elapsed", "elapsed",
        is_per_step_ ? std::max(units * NumberIn(steps, "slowest_process_mean_ns"),
                                NumberIn(time, "busy_ns"))
                     : units * NumberIn(time, "elapsed_ns"));
    for (const std::string part : {"compute", "exposed_communication", "exposed_copy", "idle"})
      add(totals_, part, part, NumberIn(time, (part + "_ns").c_str()));
    for (const Json& row : report.at("idle")) {
      const std::string range = row.at("is_data_loader") == true
                                    ? std::string(kLoaderRange)
                                    : row.at("range").get<std::string>();
      add(idle_, range, range, NumberIn(row, "idle_ns"));
    }
  }

  bool IsSlower(const Change& change) const {
    return change.growth_ns() > threshold_ * change.ns[0];
  }

  Json RowsOf(const Changes& changes) const {
    Json rows = Json::array();
    for (const auto& [key, change] : changes) {
      rows.push_back({{"name", change.name},
                      {"before_ns", std::llround(change.ns[0])},
                      {"after_ns", std::llround(change.ns[1])},
                      {"change_ns", std::llround(change.growth_ns())},
                      {"change", Rounded(change.growth_ns() / change.ns[0])},
                      {"slower", IsSlower(change)}});
      if (&changes != &kernels_) continue;
      rows.back()["before_kernels"] = Rounded(change.launches[0]);
      rows.back()["after_kernels"] = Rounded(change.launches[1]);
    }
    return SortedByMost(std::move(rows), "change_ns");
  }

  std::string FromTo(const Change& change) const {
    return fmt::format("from {} to {}{}", FormatNanoseconds(change.ns[0]),
                       FormatNanoseconds(change.ns[1]), is_per_step_ ? " a step" : "");
  }
  std::string Moved(std::string_view subject, const Change& change) const {
    return fmt::format("{} {} {}", subject, change.growth_ns() > 0 ? "grew" : "fell",
                       FromTo(change));
  }

  std::string KernelMoved(const Change& change) const {
    const std::string text = Moved("the time in " + ShortName(change.name), change);
    if (change.launches[0] == 0 || change.launches[1] == 0)
      return text + (change.launches[0] == 0 ? " (it is new)" : " (it is gone)");
    return text + fmt::format(" ({:.4g} launches of {} became {:.4g} of {})", change.launches[0],
                              FormatNanoseconds(change.ns[0] / change.launches[0]),
                              change.launches[1],
                              FormatNanoseconds(change.ns[1] / change.launches[1]));
  }

  // Each change that may explain the whole, by its growth.
  std::vector<std::pair<double, std::string>> Causes(double least_ns) {
    std::vector<std::pair<double, std::string>> causes;
    const auto matters = [&](const Change& change) {
      return std::abs(change.growth_ns()) > least_ns;
    };
    for (const auto& [range, change] : idle_) {
      const std::string where = range == kLoaderRange ? "in the data loader" : RangeText(range);
      if (matters(change))
        causes.emplace_back(change.growth_ns(), Moved("idle time with the host " + where, change));
    }
    for (const auto& [key, change] : kernels_) {
      if (matters(change)) causes.emplace_back(change.growth_ns(), KernelMoved(change));
    }
    if (const auto copies = totals_.find("exposed_copy");
        copies != totals_.end() && matters(copies->second))
      causes.emplace_back(copies->second.growth_ns(),
                          Moved("memory transfers with no kernel beside them", copies->second));
    return causes;
  }

  std::vector<std::string> Findings(const Change& whole) {
    auto causes = Causes(kNoticeable * std::max(whole.ns[0], whole.ns[1]));
    const double sign = whole.growth_ns() < 0 ? -1 : 1;
    std::ranges::stable_sort(causes, std::greater(),
                             [&](const auto& cause) { return sign * cause.first; });
    std::string first = "B takes as long as A";
    if (whole.growth_ns() != 0 && whole.ns[0] > 0) {
      first = fmt::format("B takes {} {} time than A, {}",
                          FormatShare(std::abs(whole.growth_ns()) / whole.ns[0]),
                          sign > 0 ? "more" : "less", FromTo(whole));
    }
    if (!causes.empty()) first += "; above all, " + causes[0].second;
    std::vector<std::string> findings = {first + "."};
    if (!causes.empty()) causes.erase(causes.begin());
    std::ranges::stable_sort(causes, std::greater(),
                             [](const auto& cause) { return std::abs(cause.first); });
    for (size_t i = 0; i < std::min<size_t>(causes.size(), 3); ++i)
      findings.push_back("Also, " + causes[i].second + ".");
    if (has_timelines_ && IsSlower(totals_["kernels"]))
      findings.push_back(Moved("In all, kernel time", totals_["kernels"]) + ".");
    if (const Json& stragglers = reports_[1]->at("stragglers");
        !stragglers.empty() && reports_[0]->at("stragglers").empty())
      findings.push_back(
          fmt::format("In B, {} is a straggler.", stragglers[0].at("name").get<std::string>()));
    const double launches = NumberIn(*reports_[1], "kernels") / NumberIn(*reports_[0], "kernels");
    if (!is_per_step_ && (launches > 1.5 || launches < 1 / 1.5)) {
      findings.push_back(
          fmt::format("B has {:.2g} times the kernels of A, and there are no steps to compare by: "
                      "did both record the same work?",
                      launches));
    }
    return findings;
  }

  std::array<const Json*, 2> reports_;
  double threshold_;
  bool has_timelines_;
  bool is_per_step_;
  Changes totals_;
  Changes idle_;
  Changes classes_;
  Changes kernels_;
};

}  // namespace

Json Compare(const Json& before, const Json& after, double threshold) try {
  return Comparer(before, after, threshold).Run();
} catch (const Json::exception& error) {
  Fail("a saved analysis is damaged: {}", error.what());
}

}  // namespace penrose::analyze
