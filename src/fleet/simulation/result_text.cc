#include "fleet/simulation/result_text.h"

#include <fmt/format.h>

#include "common/base/text.h"
#include "fleet/privacy/calibration.h"
#include "present/text.h"

namespace penrose::simulation {
namespace {

std::string Percent(Share share) { return share ? fmt::format("{:.4g}%", 100 * *share) : "none"; }

std::string Points(double error) { return fmt::format("{:.1f} points", 100 * error); }

std::string HoursOrDays(double hours) {
  return hours < 72 ? fmt::format("{:.1f} hours", hours) : fmt::format("{:.0f} days", hours / 24);
}

std::string FleetLine(const Scenario& scenario) {
  return fmt::format("{} at {} load, for {} of {}; a cohort needs about {}",
                     Count(scenario.gpus, "GPU"), Percent(scenario.load),
                     Count(scenario.periods, "period"), FormatPeriod(scenario.task.period_seconds),
                     Count(privacy::Calibrate(scenario.task).threshold(), "report"));
}

std::string AttributionLine(const AttributionResult& attribution) {
  if (attribution.reports == 0) return "no report had a fingerprint";
  return fmt::format("{} of traced time right, {} wrong, {} unmatched; {} of {} right",
                     Percent(attribution.by_time.right), Percent(attribution.by_time.wrong),
                     Percent(attribution.by_time.unmatched), Percent(attribution.by_reports.right),
                     Count(attribution.reports, "report"));
}

std::string ApplicationsLine(const AttributionResult& attribution) {
  return fmt::format("{} traced, {} split, {} merged", attribution.applications_traced,
                     attribution.split_applications, attribution.merged_applications);
}

std::string CoverageLine(const CoverageResult& coverage) {
  const std::string in_a_day = Percent(coverage.share_in_24_hours);
  if (coverage.hours_to_cover) {
    return fmt::format("99% of applications after {}; {} in the first day",
                       HoursOrDays(*coverage.hours_to_cover), in_a_day);
  }
  return fmt::format("only {} of applications after {}; {} in the first day",
                     Percent(coverage.share), HoursOrDays(coverage.hours_followed), in_a_day);
}

std::string GpuTimeLine(const GpuTimeShares& shares) {
  std::vector<std::string> parts;
  for (size_t i = 0; i < shares.by_outcome.size(); ++i) {
    if (const Share share = shares.by_outcome.at(i))
      parts.push_back(fmt::format("{} {}", FormatShare(*share), kTimeOutcomeNames.at(i)));
  }
  return parts.empty() ? "no GPU had work" : fmt::format("{}", fmt::join(parts, ", "));
}

std::string KnownLine(const AccuracyResult& accuracy) {
  return fmt::format(
      "{} of GPU time, traced or not, belongs to the {} with a release",
      FormatShare(accuracy.known_share()),
      Count(std::ranges::count_if(accuracy.applications, &ApplicationAccuracy::released),
            "application"));
}

std::string ErrorLine(const AccuracyResult& accuracy) {
  std::string line = accuracy.fleet.class_error
                         ? fmt::format("the fleet's classes are within {} of the truth",
                                       Points(*accuracy.fleet.class_error))
                         : "nothing traced was released for the fleet";
  if (accuracy.fleet.family_error)
    line += fmt::format(", its families within {}", Points(*accuracy.fleet.family_error));
  if (accuracy.application_error)
    line +=
        fmt::format("; a known application's, {} on average", Points(*accuracy.application_error));
  return line;
}

std::string OverheadLine(const Overhead& overhead) {
  return fmt::format("{} at the assumed costs, tracing {} of jobs", Percent(overhead.share),
                     Percent(overhead.jobs_traced));
}

std::string TrafficLine(const Traffic& traffic) {
  return fmt::format("{:.1f} kB a day for each GPU; {} counted, {} lost, {} repeated",
                     traffic.bytes_per_gpu_day / 1000, Count(traffic.counted, "report"),
                     traffic.lost, traffic.repeated);
}

std::string ServersLine(const ServerCosts& servers) {
  const CoreSeconds& cores = servers.core_seconds_per_day;
  return fmt::format(
      "{:.3g} reports a second; core-seconds a day, calculated: issuer {:.0f}, aggregator {:.0f}, "
      "{}collector {:.0f}",
      servers.reports_per_second, cores.issuer, cores.aggregator,
      cores.helper > 0 ? fmt::format("helper {:.0f}, ", cores.helper) : "", cores.collector);
}

std::string DecryptionLine(const SimulationResult& result) {
  if (result.slots_verified == 0) return "nothing was released, so no sum could be checked";
  return fmt::format("all {} {} the sums made in the clear", Count(result.slots_verified, "slot"),
                     result.scenario.task.guarantee ? "are within the noise of" : "equal");
}

}  // namespace

std::string NoteOn(const SimulationResult& result) {
  const WorkloadCounts& workloads = result.workloads;
  const bool is_recorded = workloads.traces > 0;
  return fmt::format(
      "A simulation of {} and {}{}. {}",
      Count(static_cast<int64_t>(workloads.originals),
            is_recorded ? "recorded application" : "made-up application"),
      Count(static_cast<int64_t>(workloads.synthetic_variations), "synthetic variation"),
      is_recorded ? "" : "; give it traces for figures that mean more",
      result.scenario.encrypt
          ? "Every report was encrypted, and went through real servers on loopback."
          : "Encryption was skipped for speed; it changes no sum.");
}

std::string ResultToText(const SimulationResult& result) {
  present::TextTable lines("<<");
  lines.Add({"Fleet", FleetLine(result.scenario)});
  lines.Add({"Attribution", AttributionLine(result.attribution)});
  lines.Add({"Applications", ApplicationsLine(result.attribution)});
  lines.Add({"Coverage", CoverageLine(result.coverage)});
  lines.Add({"Known", KnownLine(result.histograms)});
  lines.Add({"GPU time", GpuTimeLine(result.gpu_time)});
  lines.Add({"Error", ErrorLine(result.histograms)});
  lines.Add({"Overhead", OverheadLine(result.overhead)});
  lines.Add({"Traffic", TrafficLine(result.traffic)});
  lines.Add({"Servers", ServersLine(result.servers)});
  if (result.scenario.encrypt) lines.Add({"Decrypted", DecryptionLine(result)});
  return fmt::format("{}\n\n{}", NoteOn(result), lines.ToText());
}

}  // namespace penrose::simulation
