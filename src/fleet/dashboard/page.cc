#include "fleet/dashboard/page.h"

#include <cmath>
#include <set>

#include "fleet/dashboard/results_json.h"
#include "fleet/profile/layout_json.h"
#include "fleet/roles/collector/bound.h"
#include "present/page.h"

namespace penrose::dashboard {
namespace {

// Histograms are most of a page's size.
constexpr size_t kDetailedApplications = 100;

void RoundNumbers(Json& data) {
  for (std::vector<Json*> left = {&data}; !left.empty();) {
    Json& json = *left.back();
    left.pop_back();
    if (json.is_number_float()) json = std::round(json.get<double>() * 1e6) / 1e6;
    if (!json.is_structured()) continue;
    for (Json& member : json) left.push_back(&member);
  }
}

Json SpanToJson(const protocol::Task& task, const std::vector<protocol::Period>& periods) {
  if (periods.empty()) return nullptr;
  return {{"start", FormatUtc(task.StartOf(periods.front()))},
          {"end", FormatUtc(task.StartOf(periods.back() + 1))},
          {"periods", periods.size()},
          {"missing", periods.back() - periods.front() + 1 - std::ssize(periods)}};
}

enum class Detail : uint8_t { kNone, kDurations, kAll };

// A null name stands for all applications, and a null model for all models.
Json RowOf(const collector::Pool& pool, const profile::Layout& layout, const Json& name,
           const Json& gpu, Detail detail) {
  Json row = FiguresToJson(pool, layout);
  row.update({{"name", name}, {"gpu", gpu}, {"withheld", pool.withheld}});
  row["measured_by"] = Json::object();
  row["histograms"] = detail == Detail::kNone ? Json() : Json::object();
  for (const profile::Histogram& histogram : layout.histograms()) {
    if (pool.MeasuredBy(histogram) == 0) continue;
    row["measured_by"][histogram.name] = pool.MeasuredBy(histogram);
    if (detail != Detail::kAll && (detail == Detail::kNone || histogram.name != "kernel_duration"))
      continue;
    row["histograms"][histogram.name] = {{"share", histogram.In(pool.shares)},
                                         {"error", histogram.In(pool.errors)}};
  }
  return row;
}

// With less than all detail, only the `detailed` applications have rows.
Json PoolingOf(const collector::Results& results, const std::set<std::string>& detailed,
               Detail detail) {
  const profile::Layout& layout = results.task.layout();
  Json rows = Json::array();
  if (!results.applications.empty()) rows.push_back(RowOf(results.fleet, layout, {}, {}, detail));
  for (const collector::Pool& pool : results.by_gpu)
    rows.push_back(RowOf(pool, layout, {}, pool.gpu, detail));
  for (const auto* pools : {&results.by_name, &results.applications}) {
    for (const collector::Pool& pool : *pools) {
      const bool is_detailed = detailed.contains(pool.name);
      if (!is_detailed && detail != Detail::kAll) continue;
      rows.push_back(RowOf(pool, layout, pool.name,
                           pools == &results.by_name ? Json() : Json(pool.gpu),
                           is_detailed ? detail : Detail::kNone));
    }
  }
  for (Json& row : rows) row["pooled_periods"] = results.periods.size();
  RoundNumbers(rows);
  return {{"span", SpanToJson(results.task, results.periods)}, {"rows", std::move(rows)}};
}

}  // namespace

Json PageData(const collector::Archive& archive, const Query& query,
              const collector::Results& results) {
  std::set<std::string> detailed = {query.application()};
  for (size_t i = 0; i < std::min(results.by_name.size(), kDetailedApplications); ++i)
    detailed.insert(results.by_name[i].name);
  const auto [before, after] = query.Compared(archive, results.periods);
  Json data = {{"task", TaskToJson(archive.task)},
               {"synthetic", results.synthetic},
               {"note", results.note},
               {"rules",
                {{"threshold", privacy::Calibrate(archive.task.parameters()).threshold},
                 {"waiting", collector::kWaitingShare},
                 {"busy", collector::kBusyShare},
                 {"short_ns", profile::kShortKernelNs}}},
               {"stored", SpanToJson(archive.task, archive.periods)},
               {"is_readable", query.is_readable()},
               {"quarantined", QuarantinedToJson(results.quarantined)},
               {"pooled", PoolingOf(results, detailed, Detail::kAll)},
               {"before", PoolingOf(PoolResults(archive, before), detailed, Detail::kDurations)},
               {"after", PoolingOf(PoolResults(archive, after), detailed, Detail::kDurations)}};
  for (const profile::Histogram& histogram : archive.task.layout().histograms()) {
    Json& entry = data["layout"][histogram.name] = DescribeHistogram(histogram);
    if (histogram.rows.size() > 0) entry["rows"]["title"] = histogram.rows.title;
  }
  return data;
}

std::string RenderPage(Json data) {
  const std::string style = fmt::format("{}{}", present::PageStyle(), DashboardStyle());
  const bool is_synthetic = data.at("synthetic");
  const bool is_live = data.contains("live");
  return present::Render(
      {.title = is_synthetic ? "Penrose fleet profile (synthetic)" : "Penrose fleet profile",
       .style = style,
       .body = DashboardBody(),
       .data = std::move(data),
       .scripts = {present::ChartLibrary(), DashboardScript()},
       .calls_its_server = is_live});
}

}  // namespace penrose::dashboard
