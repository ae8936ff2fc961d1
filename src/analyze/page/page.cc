#include "analyze/page/page.h"

#include "analyze/page/page_tables.h"
#include "analyze/page/timeline_data.h"
#include "common/base/text.h"
#include "present/page.h"
#include "trace/operators/peaks.h"

namespace penrose::analyze {
namespace {

// The view of web/analyze/views.js that has a finding's evidence.
std::string_view ViewOf(Finding::Topic topic) {
  switch (topic) {
    case Finding::kCommunication:
    case Finding::kStraggler:
      return "collectives";
    case Finding::kAnomaly:
      // Its table is beside the findings.
      return "";
    case Finding::kPath:
      return "path";
    case Finding::kOperator:
      return "operators";
    case Finding::kKernel:
      return "kernels";
    case Finding::kCounters:
      return "roofline";
    case Finding::kMemory:
      return "memory";
    default:
      return "time";
  }
}

// What the timeline highlights with the finding.
std::string HighlightOf(const Finding& finding, const Report& report) {
  if (finding.topic == Finding::kOperator) return finding.name;
  const auto kernel = std::ranges::find(report.by_kernel, finding.name, &KernelRow::name);
  const bool is_kernel = finding.topic == Finding::kKernel || finding.topic == Finding::kCounters;
  return is_kernel && kernel != report.by_kernel.end() ? kernel->short_name : "";
}

// A roof for each published peak of each model of GPU.
Json RoofsOf(const Model& model) {
  std::map<std::string_view, const trace::Peaks*> models;
  for (const Model::Device& device : model.devices) {
    if (const trace::Peaks* peaks = trace::FindPeaks(device.name)) models[peaks->name] = peaks;
  }
  Json roofs = Json::array();
  for (const auto& [gpu, peaks] : models) {
    for (const auto* figures : {&peaks->vector_flops_per_s, &peaks->matrix_flops_per_s}) {
      for (const auto& [precision, flops_per_s] : *figures) {
        roofs.push_back({{"gpu", gpu},
                         {"precision", NameOf(precision)},
                         {"is_matrix", figures == &peaks->matrix_flops_per_s},
                         {"flops_per_s", flops_per_s},
                         {"bytes_per_s", peaks->dram_bytes_per_s}});
      }
    }
  }
  return roofs;
}

// Without the times, which the page adds for what is in view unless a selection has set them.
std::string ConvertCommand(const std::vector<std::string>& arguments, const Selection& selection) {
  std::string command = "penrose convert";
  for (const std::string& argument : arguments)
    command += " " + (argument == "-" ? "TRACE" : ShellWord(argument));
  command += " --to perfetto --out part.json";
  return selection.is_all() ? command : command + " " + selection.ToText();
}

}  // namespace

std::string ReportToPage(const Report& report, const Analysis& analysis, const LoadExcerpt& load,
                         const std::vector<std::string>& arguments) {
  const CommonClock clock(analysis);
  const MomentFinder moments(analysis, report);
  MomentsToEmbed wanted{.typical = moments.Typical()};
  for (const AnomalyRow& anomaly : report.anomalies)
    wanted.anomalies.push_back(moments.Of(anomaly));
  Json findings = Json::array();
  for (const Finding& finding : report.findings) {
    const std::optional<Moment> moment = moments.Of(finding);
    if (moment && moment != wanted.typical) wanted.findings.push_back(*moment);
    findings.push_back({{"sentence", finding.sentence},
                        {"view", ViewOf(finding.topic)},
                        {"moment", clock.ToJson(moment)},
                        {"highlight", HighlightOf(finding, report)}});
  }
  const Json data = {
      {"overview", OverviewOf(report)},
      {"warnings", report.warnings},
      {"findings", std::move(findings)},
      {"timeline", TimelineData(analysis, clock, EmbedEvents(analysis.model, clock, load, wanted))},
      {"typical", clock.ToJson(wanted.typical)},
      {"convert", ConvertCommand(arguments, analysis.selection)},
      {"is_selection", !analysis.selection.is_all()},
      {"roofs", RoofsOf(analysis.model)},
      {"tables", PageTables(report, analysis, moments, clock)}};
  const std::string style = fmt::format("{}{}", present::PageStyle(), AnalysisStyle());
  return present::Render({.title = "Penrose analysis of " + report.files.at(0).file,
                          .style = style,
                          .body = PageBody(),
                          .data = ToText(data, -1),
                          .scripts = {present::ChartLibrary(), PageScript()}});
}

}  // namespace penrose::analyze
