#include <utility>

#include "analyze/anomalies.h"
#include "analyze/findings.h"
#include "analyze/report_sections.h"
#include "common/base/text.h"

namespace penrose::analyze {
namespace {

void ReportFiles(const Analysis& analysis, Json& report) {
  const Gathered& gathered = *analysis.gathered;
  std::vector<std::string> warnings = gathered.passed_over;
  Json files = Json::array();
  int64_t skipped = 0;
  bool is_partial = false;
  for (const auto& [source, outcome] : gathered.outcomes) {
    const std::string path = gathered.files[source].path;
    std::vector<std::string> own = outcome.Warnings();
    if (analysis.model.sources[source].work.length_ns() > trace::kMaxDurationNs)
      own.emplace_back(
          "its work spans over 30 days, so a timestamp is probably corrupt, and the idle time "
          "wrong");
    if (const auto facts = gathered.totals.sources.find(static_cast<int64_t>(source));
        facts != gathered.totals.sources.end() && facts->second.ranks.size() > 1)
      own.emplace_back(
          "it holds several ranks' traces end to end, which count as one rank; give each in a file "
          "of its own");
    for (const std::string& warning : own) warnings.push_back(fmt::format("{}: {}", path, warning));
    skipped += outcome.skipped_total();
    is_partial = is_partial || outcome.partial();
    files.push_back({{"file", path},
                     {"format", outcome.format},
                     {"skipped", outcome.skipped_total()},
                     {"partial", outcome.partial()}});
  }
  if (analysis.model.has_too_many_steps)
    warnings.push_back(fmt::format("there are over {} steps, too many to time", Model::kMostSteps));
  if (gathered.totals.labels.contains(std::string(kOtherRanges)))
    warnings.push_back(
        fmt::format("host ranges have too many names, so some count as {}", kOtherRanges));
  if (std::cmp_greater(std::ranges::count_if(analysis.model.groups, &Model::Group::is_kernel),
                       kMostShapes))
    warnings.push_back(fmt::format(
        "the tables by launch shape have only the {} with the most time; all count in the totals",
        kMostShapes));
  report["skipped"] = skipped;
  report["partial"] = is_partial;
  report["warnings"] = warnings;
  report["files"] = std::move(files);
}

Json AnomalyRows(const Analysis& analysis) {
  Json rows = Json::array();
  for (const Anomaly& anomaly : FindAnomalies(analysis)) {
    const Model::Device& device = analysis.model.devices[anomaly.device];
    rows.push_back({{"start_ns", anomaly.window.first_ns},
                    {"end_ns", anomaly.window.last_ns},
                    {"cause", anomaly.cause},
                    {"kind", anomaly.kind},
                    {"lost_ns", Narrow(anomaly.lost_ns)},
                    {"offset_ns", anomaly.window.first_ns -
                                      analysis.model.sources[anomaly.source].work.first_ns},
                    {"length_ns", anomaly.window.length_ns()},
                    {"rank", device.rank},
                    {"device", device.id},
                    {"file", analysis.gathered->files[anomaly.source].path}});
  }
  return rows;
}

}  // namespace

Json MakeReport(const Analysis& analysis) {
  Json report = NewDocument(kReportFormat, kReportVersion);
  // These come first, for those who read it.
  for (const char* key : {"kernels", "distinct_names", "kernel_ns", "kernel_busy_ns", "copies",
                          "memsets", "skipped", "partial", "warnings", "findings", "anomalies"})
    report[key] = nullptr;
  ReportFiles(analysis, report);
  ReportDevices(analysis, report);
  ReportHost(analysis, report);
  ReportTransfers(analysis, report);
  ReportKernels(analysis, report);
  report["anomalies"] = AnomalyRows(analysis);
  report["findings"] = WriteFindings(report);
  return report;
}

}  // namespace penrose::analyze
