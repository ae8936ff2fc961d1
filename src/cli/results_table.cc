#include "cli/results_table.h"

#include "base/text.h"
#include "cli/output.h"
#include "dashboard/results_json.h"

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

std::vector<std::string> Row(const std::string& name, const collector::Pool& pool,
                             const profile::Layout& layout) {
  auto classes = collector::TimeByClass(layout, pool);
  const double idle = classes.back().second;
  classes.pop_back();
  const auto [largest, share] =
      std::ranges::max(classes, {}, &std::pair<std::string, double>::second);
  const bool is_timed = pool.MeasuredBy(layout.Named("time")) > 0;
  return {Excerpt(name, 48),
          pool.gpu,
          std::to_string(pool.reports),
          is_timed ? fmt::format("{} {}", largest, FormatShare(share)) : "not measured",
          is_timed ? FormatShare(idle) : "",
          MedianRange(layout.Named("kernel_duration"), pool)};
}

}  // namespace

void PrintResults(const collector::Results& results) {
  if (!results.applications.empty()) {
    Table table("<<><><");
    table.Add({"Application", "GPU", "Reports", "Largest class", "Idle", "Median kernel"});
    for (const collector::Pool& pool : results.applications)
      table.Add(Row(pool.name, pool, results.task.layout()));
    table.Add(Row("(whole fleet)", results.fleet, results.task.layout()));
    table.Print();
    Write("\n");
  }
  if (!results.note.empty()) Print("{}\n", results.note);
  Print("{}\n", dashboard::DescribePrivacy(results.task));
}

}  // namespace penrose::cli
