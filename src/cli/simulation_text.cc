#include "cli/simulation_text.h"

#include "cli/output.h"
#include "common/base/text.h"
#include "present/text.h"

namespace penrose::cli {
namespace {

std::string Percent(const Json& share) {
  return share.is_null() ? "none" : fmt::format("{:.4g}%", 100 * share.get<double>());
}

std::string Points(const Json& error) {
  return fmt::format("{:.1f} points", 100 * error.get<double>());
}

std::string Hours(double hours) {
  return hours < 72 ? fmt::format("{:.1f} hours", hours) : fmt::format("{:.0f} days", hours / 24);
}

std::string AttributionLine(const Json& attribution) {
  if (attribution["reports"] == 0) return "no report had a fingerprint";
  return fmt::format(
      "{} of traced time right, {} wrong, {} unmatched; {} of {} right",
      Percent(attribution["by_time"]["right"]), Percent(attribution["by_time"]["wrong"]),
      Percent(attribution["by_time"]["unmatched"]), Percent(attribution["by_reports"]["right"]),
      Count(attribution["reports"], "report"));
}

std::string CoverageLine(const Json& report) {
  const Json& coverage = report["coverage"];
  const std::string in_a_day = Percent(coverage["share_in_24_hours"]);
  if (!report["hours_to_coverage"].is_null())
    return fmt::format("99% of applications after {}; {} in the first day",
                       Hours(report["hours_to_coverage"]), in_a_day);
  return fmt::format("only {} of applications after {}; {} in the first day",
                     Percent(coverage["share"]), Hours(coverage["hours_followed"]), in_a_day);
}

std::string GpuTimeLine(const Json& report) {
  if (report["named_share"].is_null()) return "no GPU had work";
  std::string line;
  for (const auto& [fate, share] : report["gpu_time"].items())
    line += fmt::format("{}{} {}", line.empty() ? "" : ", ", FormatShare(share), fate);
  return line;
}

std::string ErrorLine(const Json& histograms) {
  const Json& fleet = histograms["fleet"];
  if (fleet["class_error"].is_null()) return "nothing traced was released";
  std::string line =
      fmt::format("the fleet's classes are within {} of the truth", Points(fleet["class_error"]));
  if (!histograms["cohorts"].empty()) {
    line += fmt::format("; the median of {}, {}",
                        Count(std::ssize(histograms["cohorts"]), "named cohort"),
                        Points(histograms["median_class_error"]));
  }
  return line;
}

}  // namespace

std::string DescribeSimulation(const Json& report) {
  const Json& scenario = report["scenario"];
  const Json& attribution = report["attribution"];
  const Json& traffic = report["traffic"];
  const Json& servers = report["servers"];
  const Json& cores = servers["core_seconds_per_day"];
  present::TextTable table("<<");
  table.Add({"Fleet", fmt::format("{} at {} load, for {} of {}; a cohort needs about {}",
                                  Count(scenario["gpus"], "GPU"), Percent(scenario["load"]),
                                  Count(scenario["periods"], "period"),
                                  FormatPeriod(scenario["period_seconds"]),
                                  Count(scenario["threshold"], "report"))});
  table.Add({"Attribution", AttributionLine(attribution)});
  table.Add({"Applications", fmt::format("{} traced, {} split, {} merged",
                                         IntegerMember(attribution, "applications_traced"),
                                         IntegerMember(attribution, "split_applications"),
                                         IntegerMember(attribution, "merged_applications"))});
  table.Add({"Coverage", CoverageLine(report)});
  table.Add({"GPU time", GpuTimeLine(report)});
  table.Add({"Error", ErrorLine(report["histograms"])});
  table.Add({"Overhead", fmt::format("{} at the assumed costs, tracing {} of jobs",
                                     Percent(report["overhead"]["share"]),
                                     Percent(report["overhead"]["jobs_traced"]))});
  table.Add(
      {"Traffic", fmt::format("{:.1f} kB a day for each GPU; {} counted, {} lost, {} repeated",
                              traffic["bytes_per_gpu_day"].get<double>() / 1000,
                              Count(traffic["counted"], "report"), IntegerMember(traffic, "lost"),
                              IntegerMember(traffic, "repeated"))});
  table.Add({"Servers",
             fmt::format("{:.3g} reports a second; core-seconds a day, calculated: issuer {:.0f}, "
                         "aggregator {:.0f}, collector {:.0f}",
                         servers["reports_per_second"].get<double>(), cores["issuer"].get<double>(),
                         cores["aggregator"].get<double>(), cores["collector"].get<double>())});
  if (report["encrypted"] && report["slots_verified"] == 0) {
    table.Add({"Decrypted", "nothing was released, so no sum could be checked"});
  } else if (report["encrypted"]) {
    table.Add({"Decrypted",
               fmt::format("all {} {} the sums made in the clear",
                           Count(report["slots_verified"], "slot"),
                           scenario["epsilon"].is_null() ? "equal" : "are within the noise of")});
  }
  return fmt::format("{}\n\n{}", TextMember(report, "note"), table.ToText());
}

}  // namespace penrose::cli
