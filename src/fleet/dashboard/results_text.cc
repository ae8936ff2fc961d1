#include "fleet/dashboard/results_text.h"

#include <fmt/format.h>

#include "common/base/text.h"
#include "fleet/dashboard/pool_table.h"
#include "fleet/privacy/calibration.h"
#include "fleet/roles/collector/valid_shares.h"

namespace penrose::dashboard {

namespace {

constexpr size_t kShownShares = 5;

// A line about the fleet's largest shares of kernel time; empty if none stands out from the noise.
std::string DescribeLargest(std::string_view title, std::vector<collector::Estimate> estimates) {
  std::erase_if(estimates,
                [](const collector::Estimate& one) { return one.share <= 1.5 * one.error; });
  if (estimates.empty()) return "";
  std::ranges::stable_sort(estimates, std::greater(), &collector::Estimate::share);
  std::vector<std::string> parts;
  for (const collector::Estimate& one :
       std::span(estimates).first(std::min(estimates.size(), kShownShares)))
    parts.push_back(fmt::format("{} {}", one.name, ShareWithError(one)));
  return fmt::format("{}, as shares of each job's kernel time: {}.\n", title,
                     fmt::join(parts, ", "));
}

// Empty unless it has several drivers.
std::string DescribeDrivers(const collector::Pool& pool) {
  if (pool.speed_by_driver.size() < 2) return "";
  std::vector<std::string> parts;
  for (const collector::Speed& speed : pool.speed_by_driver)
    parts.push_back(fmt::format("{} under {}", SpeedWithError(speed), speed.driver));
  return fmt::format("Launches a second of {} ({}), by driver: {}.\n", Excerpt(pool.name, 48),
                     pool.gpu, fmt::join(parts, "; "));
}

}  // namespace

std::string ResultsToText(const collector::Results& results) {
  const profile::Layout& layout = results.task.layout();
  std::string text;
  if (!results.applications.empty()) {
    std::vector<collector::Pool> rows = results.applications;
    rows.emplace_back(results.fleet).name = "(whole fleet)";
    for (collector::Pool& row : rows) row = WithValidShares(std::move(row), layout);
    text = PoolTable(layout).ToText(rows) + "\n";
    text += DescribeLargest("Libraries", rows.back().time_by_library) +
            DescribeLargest("Kernel families", rows.back().time_by_family);
    for (const collector::Pool& pool : rows) text += DescribeDrivers(pool);
    if (const auto confidential = ConfidentialShare(results.fleet, layout)) {
      text += fmt::format("In confidential mode: {} of the GPUs that measured it.\n",
                          ShareWithError(*confidential));
    }
  }
  return text + DescribeSource(results.task, results.provenance);
}

std::string DescribeSubject(const collector::Pool& pool) {
  const bool is_on_all = pool.gpu == collector::kAllGpus || pool.gpu == "any";
  const bool is_fleet = pool.name == "fleet" && !pool.traced_share;
  return (is_fleet ? "the whole fleet" : Printable(pool.name)) +
         (is_on_all ? "" : " on " + pool.gpu);
}

std::string DescribeSpan(const protocol::Task& task, std::span<const protocol::Period> periods) {
  return fmt::format("{}, {} to {}", Count(std::ssize(periods), "period"),
                     FormatUtc(task.StartOf(periods.front())),
                     FormatUtc(task.StartOf(periods.back() + 1)));
}

std::string DescribeSource(const protocol::Task& task, const collector::Provenance& provenance) {
  return provenance.note + (provenance.note.empty() ? "" : "\n") + DescribePrivacy(task) + "\n";
}

std::string DescribePrivacy(const protocol::Task& task) {
  const protocol::TaskParameters& parameters = task.parameters();
  std::string text;
  if (parameters.guarantee) {
    text = fmt::format(
        "Noised sums over at least {}: differentially private for each {}, at epsilon "
        "{} and delta {}.",
        Count(parameters.min_cohort, "report"),
        parameters.has_ladder() ? "report of a GPU's period" : "GPU and period",
        parameters.guarantee->epsilon, parameters.guarantee->delta);
  } else if (parameters.min_cohort > 1) {
    text = fmt::format(
        "{} over at least {} reports. No noise is added, so this is not differentially private.",
        parameters.scheme->steps > 0 ? "Sums" : "Exact sums", parameters.min_cohort);
    if (parameters.has_ladder())
      text += " A carried sum overlaps the fleet's, so their difference can be of fewer reports.";
  } else {
    text = "Plain fleet profile: no minimum cohort and no noise, so a figure may be one GPU's.";
  }
  if (parameters.has_helper()) {
    text += fmt::format(" Each report is rounded to {}ths, and verified by two parties.",
                        parameters.scheme->steps);
  }
  if (parameters.needs_tokens) return text;
  return text +
         " Admission is open: anyone who has the task can pose as many GPUs, to fill a cohort or "
         "to spoil it.";
}

std::vector<std::string> DescribeGaps(const collector::Archive& archive,
                                      const collector::Results& results) {
  std::vector<std::string> warnings;
  if (archive.periods.empty()) {
    const protocol::TaskParameters& parameters = archive.task.parameters();
    warnings.push_back(
        fmt::format("there are no results yet: they come when a period with {} {} has closed and "
                    "`penrose collector` has fetched it",
                    parameters.guarantee ? "about" : "at least",
                    Count(privacy::Calibrate(parameters).threshold(), "report")));
  } else if (results.applications.empty()) {
    warnings.push_back(fmt::format("no result matches; the collector has periods from {} to {}",
                                   FormatUtc(archive.task.StartOf(archive.periods.front())),
                                   FormatUtc(archive.task.StartOf(archive.periods.back() + 1))));
  }
  for (const collector::Quarantined& sum : results.quarantined) {
    warnings.push_back(fmt::format("left out the sum for {} ({}) in period {}, because {}",
                                   sum.name, sum.gpu, sum.period, sum.reason));
  }
  return warnings;
}

}  // namespace penrose::dashboard
