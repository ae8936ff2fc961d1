#include "cli/results_table.h"

#include "cli/output.h"
#include "common/base/text.h"
#include "fleet/dashboard/results_json.h"
#include "present/text.h"

namespace penrose::cli {
namespace {

std::string MedianRange(const profile::Histogram& duration, const collector::Pool& pool) {
  double below = 0;
  for (size_t bin = 0; bin < duration.size(); ++bin) {
    below += duration.In(pool.shares)[bin];
    if (below < 0.5) continue;
    return fmt::format("{} to {}", FormatNanoseconds(static_cast<double>(duration.axis.edges[bin])),
                       FormatNanoseconds(static_cast<double>(duration.axis.edges[bin + 1])));
  }
  return "not measured";
}

std::string WithError(const collector::Estimate& part) {
  const std::string share = FormatShare(std::clamp(part.share, 0.0, 1.0));
  return part.error > 0 ? fmt::format("{} ±{:.1f}", share, 100 * part.error) : share;
}

// The largest of many classes often passes its own error by chance.
std::string DescribeLargest(const collector::Estimate& part) {
  if (part.share < 1.5 * part.error) return "within the noise";
  return fmt::format("{} {}", part.name, WithError(part));
}

std::vector<std::string> Row(const std::string& name, const collector::Pool& pool,
                             const profile::Layout& layout) {
  const collector::Estimate& idle = pool.time_by_class.back();
  const collector::Estimate largest =
      std::ranges::max(std::span(pool.time_by_class).first(pool.time_by_class.size() - 1), {},
                       &collector::Estimate::share);
  const bool is_timed = pool.MeasuredBy(layout.Named("time")) > 0;
  return {Excerpt(name, 48),
          pool.gpu,
          pool.reports_error > 0 ? fmt::format("{} ±{:.0f}", pool.reports, pool.reports_error)
                                 : std::to_string(pool.reports),
          is_timed ? DescribeLargest(largest) : "not measured",
          is_timed ? WithError(idle) : "",
          MedianRange(layout.Named("kernel_duration"), pool)};
}

}  // namespace

void PrintResults(const collector::Results& results) {
  if (!results.applications.empty()) {
    present::TextTable table("<<><><");
    table.Add({"Application", "GPU", "Reports", "Largest class", "Idle", "Median kernel"});
    for (const collector::Pool& pool : results.applications)
      table.Add(Row(pool.name, pool, results.task.layout()));
    table.Add(Row("(whole fleet)", results.fleet, results.task.layout()));
    Write(table.ToText());
    Write("\n");
    if (const auto confidential = ConfidentialShare(results.fleet, results.task.layout()))
      Print("In confidential mode: {} of the GPUs that measured it.\n", WithError(*confidential));
  }
  if (!results.note.empty()) Print("{}\n", results.note);
  Print("{}\n", dashboard::DescribePrivacy(results.task));
}

}  // namespace penrose::cli
