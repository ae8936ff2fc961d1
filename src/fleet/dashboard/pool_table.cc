#include "fleet/dashboard/pool_table.h"

#include "common/base/text.h"
#include "fleet/roles/collector/bound.h"

namespace penrose::dashboard {
namespace {

using collector::Estimate;
using collector::Pool;
using present::Table;

// Both tables include the next three. A plain figure that is added to one of them appears in every
// output, and in text too if it has a title.

Table<Pool> ReportColumns() {
  return Table<Pool>()
      .Add("reports", "Reports", &Pool::reports)
      .ShownAs([](const Pool& pool) {
        if (pool.reports_error == 0) return std::to_string(pool.reports);
        return fmt::format("{} ±{:.0f}", pool.reports, pool.reports_error);
      })
      .Add("reports_error", "", &Pool::reports_error);
}

Table<Pool> HoursColumns() {
  return Table<Pool>()
      .Add("gpu_hours", "", &Pool::gpu_hours)
      .Add("gpu_hours_error", "", &Pool::gpu_hours_error)
      .Add("gpu_hours_share", "", &Pool::gpu_hours_share)
      .Add("gpu_hours_share_error", "", &Pool::gpu_hours_share_error);
}

Table<Pool> BoundColumns() {
  return Table<Pool>()
      .Add("bound", "", [](const Pool& pool) { return BoundOf(pool.pressures).kind; })
      .Add("bound_is_certain", "",
           [](const Pool& pool) { return BoundOf(pool.pressures).is_certain; });
}

// Adds the columns KEY and KEY_error, which are null where `estimate_of` gives nothing.
void AddEstimate(Table<Pool>& table, const std::string& key,
                 const std::function<std::optional<Estimate>(const Pool&)>& estimate_of) {
  for (const auto& [name, field] :
       {std::pair(key, &Estimate::share), std::pair(key + "_error", &Estimate::error)}) {
    table.Add(name, "", [estimate_of, member = field](const Pool& pool) {
      const std::optional<Estimate> estimate = estimate_of(pool);
      return estimate ? Json(*estimate.*member) : Json();
    });
  }
}

// Adds the same two columns for a group, as objects with a member for each of its figures.
void AddFigureGroup(Table<Pool>& table, const collector::FigureGroup& group) {
  const std::string key(group.name);
  for (const auto& [name, field] :
       {std::pair(key, &Estimate::share), std::pair(key + "_error", &Estimate::error)}) {
    table.Add(name, "", [&group, member = field](const Pool& pool) {
      Json figures = Json::object();
      for (const Estimate& estimate : pool.*group.estimates)
        figures[estimate.name] = estimate.*member;
      return figures;
    });
  }
}

Table<Pool> SpeedColumns() {
  return Table<Pool>()
      .Add("launches_per_s", "",
           [](const Pool& pool) { return pool.speed ? Json(pool.speed->launches_per_s) : Json(); })
      .Add("launches_per_s_error", "",
           [](const Pool& pool) { return pool.speed ? Json(pool.speed->error) : Json(); });
}

Table<collector::Speed> DriverTable() {
  using collector::Speed;
  return Table<Speed>()
      .Add("driver", "", &Speed::driver)
      .Add("launches_per_s", "", &Speed::launches_per_s)
      .Add("launches_per_s_error", "", &Speed::error)
      .Add("share", "", &Speed::share)
      .Add("share_error", "", &Speed::share_error);
}

// The last class is idle time.
std::string LargestClass(const Pool& pool) {
  const Estimate largest = std::ranges::max(
      std::span(pool.time_by_class).first(pool.time_by_class.size() - 1), {}, &Estimate::share);
  // The largest of many classes often exceeds its own error by chance, hence the margin.
  if (largest.share < 1.5 * largest.error) return "within the noise";
  return fmt::format("{} {}", largest.name, ShareWithError(largest));
}

std::string MedianRange(const Pool& pool, const profile::Histogram& durations) {
  const std::optional<size_t> bin = profile::MedianBin(durations.In(pool.shares));
  if (!bin) return "not measured";
  const std::vector<int64_t>& edges = durations.axis.edges;
  return fmt::format("{} to {}", FormatNanoseconds(static_cast<double>(edges[*bin])),
                     FormatNanoseconds(static_cast<double>(edges[*bin + 1])));
}

// These sum up the histograms for a reader of text.
Table<Pool> SummaryColumns(const profile::Layout& layout) {
  const auto is_timed = [](const Pool& pool) { return !pool.time_by_class.empty(); };
  return Table<Pool>()
      .Add("largest_class", "Largest class",
           [=](const Pool& pool) { return is_timed(pool) ? LargestClass(pool) : "not measured"; })
      .DisplayOnly()
      .Add("idle", "Idle",
           [=](const Pool& pool) {
             return is_timed(pool) ? Json(pool.time_by_class.back().share) : Json();
           })
      .ShownAs([=](const Pool& pool) {
        return is_timed(pool) ? ShareWithError(pool.time_by_class.back()) : "";
      })
      .DisplayOnly()
      .Add("median_kernel", "Median kernel",
           [&layout](const Pool& pool) {
             const profile::Histogram& durations = layout.Named("kernel_duration");
             // A small application has only its classes.
             if (pool.MeasuredBy(durations) == 0 && pool.MeasuredBy(layout.Named("time")) > 0)
               return std::string("withheld");
             return MedianRange(pool, durations);
           })
      .DisplayOnly();
}

}  // namespace

Table<Pool> PoolTable(const profile::Layout& layout) {
  Table<Pool> table;
  table.Add("name", "Application", &Pool::name)
      .ShownAs([](const Pool& pool) { return Excerpt(pool.name, 48); })
      .Add("gpu", "GPU", &Pool::gpu)
      .Include(ReportColumns())
      .Add("released_periods", "", &Pool::periods)
      .Include(HoursColumns());
  for (const collector::FigureGroup& group : collector::kFigureGroups) AddFigureGroup(table, group);
  table.Include(BoundColumns());
  AddEstimate(table, "traced_share", &Pool::traced_share);
  AddEstimate(table, "confidential_share",
              [&layout](const Pool& pool) { return ConfidentialShare(pool, layout); });
  table.Include(SpeedColumns())
      .Add("launches_per_s_share", "",
           [](const Pool& pool) { return pool.speed ? Json(pool.speed->share) : Json(); })
      .Nest("speed_by_driver", &Pool::speed_by_driver, DriverTable());
  table.Include(SummaryColumns(layout));
  if (!layout.uses_dictionary()) return table;
  return table
      .Add("speed", "Launches/s",
           [](const Pool& pool) { return pool.speed ? SpeedWithError(*pool.speed) : ""; })
      .DisplayOnly();
}

Table<Pool> FlatPoolTable(const profile::Layout& layout) {
  Table<Pool> table;
  table.Add("application", "", &Pool::name)
      .Add("gpu", "", &Pool::gpu)
      .Add("released_periods", "", &Pool::periods)
      .Include(ReportColumns())
      .Include(HoursColumns())
      .Include(BoundColumns());
  for (const std::string name : {"time", "dram", "tensor"}) {
    table.Add(name + "_measured_by", "", [name](const Pool& pool) {
      return pool.measured_by.contains(name) ? pool.measured_by.at(name) : 0;
    });
  }
  for (const collector::FigureGroup& group : collector::kFigureGroups) {
    // Hundreds of columns would be too many. The other CSV has the families as rows.
    if (group.estimates == &Pool::time_by_family) continue;
    for (const profile::Histogram& histogram : layout.histograms()) {
      for (const profile::Figure& figure : group.figures_of(histogram)) {
        AddEstimate(table, fmt::format("{}_{}", group.member_noun, figure.name),
                    [&group, name = figure.name](const Pool& pool) {
                      return FindEstimate(pool.*group.estimates, name);
                    });
      }
    }
  }
  if (layout.uses_dictionary()) table.Include(SpeedColumns());
  return table.QuotedInCsv({"application"});
}

std::string SpeedWithError(const collector::Speed& speed) {
  const double rate = speed.launches_per_s;
  if (speed.error == 0) return fmt::format("{:.0f}", rate);
  return fmt::format("{:.0f} ±{:.0f}%", rate, 100 * speed.error / rate);
}

std::string ShareWithError(const Estimate& estimate) {
  const std::string share = FormatShare(std::clamp(estimate.share, 0.0, 1.0));
  return estimate.error > 0 ? fmt::format("{} ±{:.1f}", share, 100 * estimate.error) : share;
}

}  // namespace penrose::dashboard
