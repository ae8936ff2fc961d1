#include "cli/run_summary.h"

#include <fmt/format.h>
#include <sys/wait.h>

#include <numeric>

#include "cli/live_output.h"
#include "cli/output.h"
#include "common/base/text.h"
#include "fleet/profile/figures.h"
#include "fleet/roles/agent/status.h"
#include "present/text.h"
#include "trace/kernels/kernel_name.h"

namespace penrose::cli {
namespace {

constexpr size_t kShownKernels = 8;

Json TopKernels(const trace::Summary& totals) {
  std::vector<size_t> ids(totals.names().size());
  std::iota(ids.begin(), ids.end(), 0);
  std::ranges::stable_sort(ids, std::greater(),
                           [&](size_t id) { return totals.by_name()[id].duration_ns; });
  Json kernels = Json::array();
  for (const size_t id : std::span(ids).first(std::min(ids.size(), kShownKernels))) {
    const trace::KernelName name = trace::ParseKernelName(totals.names()[id]);
    kernels.push_back({{"name", name.function + name.template_arguments},
                       {"class", NameOf(Classify(name))},
                       {"launches", totals.by_name()[id].launches},
                       {"kernel_ns", totals.by_name()[id].duration_ns}});
  }
  return kernels;
}

Json WallTimeByClass(const profile::Layout& layout, const profile::Profile& slots) {
  const profile::Histogram& time = layout.Named("time");
  std::vector<std::pair<std::string, double>> classes;
  for (const profile::Figure& figure : ClassesOf(time))
    classes.emplace_back(figure.name, time.ToReports(figure.Of(time.In(slots))));
  std::ranges::stable_sort(classes, std::greater(), &std::pair<std::string, double>::second);
  Json shares = Json::object();
  for (const auto& [name, share] : classes) {
    if (share > 0) shares[name] = share;
  }
  return shares;
}

// The bin that holds the median, for each histogram of a percentage.
std::string DescribeCounters(const Json& histograms) {
  std::vector<std::string> medians;
  for (const auto& [name, histogram] : histograms.items()) {
    if (!histogram.contains("edges_percent") || histogram.contains("rows")) continue;
    double below = 0;
    for (size_t bin = 0; bin < histogram["share"].size() && below < 0.5; ++bin) {
      below += histogram["share"][bin].get<double>();
      if (below < 0.5) continue;
      medians.push_back(fmt::format("{} {}-{}%", name, histogram["edges_percent"][bin].dump(),
                                    histogram["edges_percent"][bin + 1].dump()));
    }
  }
  return medians.empty() ? "" : fmt::format("Median counters: {}\n", fmt::join(medians, ", "));
}

}  // namespace

Json SummariseRun(const agent::RunResult& run, const trace::Summary& totals,
                  const profile::Observation& observation) {
  const profile::Layout& layout = profile::Layout::Full();
  Json summary = {{"exit_status", WIFEXITED(run.status) ? Json(WEXITSTATUS(run.status)) : Json()},
                  {"signal", WIFSIGNALED(run.status) ? Json(WTERMSIG(run.status)) : Json()},
                  {"wall_ns", run.wall_ns},
                  {"kernels", totals.kernels()},
                  {"distinct_names", totals.names().size()},
                  {"kernel_ns", totals.kernel_ns().value_or(0)},
                  {"copies", totals.copies()},
                  {"devices", Json::array()},
                  {"processes", Json::array()},
                  {"time_by_class", WallTimeByClass(layout, observation.profile)},
                  {"top_kernels", TopKernels(totals)},
                  {"histograms", ProfileToJson(layout, observation.profile)}};
  for (const auto& [id, name] : totals.devices())
    summary["devices"].push_back({{"id", id}, {"name", name}});
  for (const live::Process& process : run.processes)
    summary["processes"].push_back(agent::DescribeProcess(process));
  return summary;
}

std::string DescribeRun(const Json& summary) {
  std::string text =
      fmt::format("\npenrose: the program ran for {}.\n", FormatNanoseconds(summary["wall_ns"]));
  if (summary["processes"].empty())
    return text + "No process started CUDA with the probe; `penrose doctor` checks the machine.\n";
  text += DescribeProcesses(summary["processes"]);
  if (summary["kernels"] == 0) return text;
  for (const Json& device : summary["devices"])
    text += fmt::format("GPU {}: {}\n", device["id"].dump(), TextMember(device, "name"));
  text += DescribeCounters(summary["histograms"]);

  present::TextTable classes("<>");
  classes.Add({"Class", "Wall time"});
  for (const auto& [name, share] : summary["time_by_class"].items())
    classes.Add({name, FormatShare(share)});
  present::TextTable kernels("<>><");
  kernels.Add({"Class", "Launches", "Time", "Longest kernels, as traced"});
  for (const Json& kernel : summary["top_kernels"]) {
    kernels.Add({kernel["class"], kernel["launches"].dump(), FormatNanoseconds(kernel["kernel_ns"]),
                 Excerpt(TextMember(kernel, "name"), 70)});
  }
  return fmt::format("{}\n{}\n{}", text, classes.ToText(), kernels.ToText());
}

}  // namespace penrose::cli
