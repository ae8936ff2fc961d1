#include "fleet/dashboard/page.h"

#include <cmath>
#include <set>

#include "fleet/dashboard/pool_table.h"
#include "fleet/dashboard/results_json.h"
#include "fleet/privacy/calibration.h"
#include "fleet/profile/layout_json.h"
#include "fleet/roles/collector/bound.h"
#include "fleet/roles/collector/valid_shares.h"
#include "present/page.h"

namespace penrose::dashboard {
namespace {

// Histograms are most of a page's size.
constexpr size_t kDetailedApplications = 100;
constexpr size_t kMostBinsOnPage = 200;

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

Json MeasuredByToJson(const collector::Pool& pool, const profile::Layout& layout) {
  Json reports = Json::object();
  for (const profile::Histogram& histogram : layout.histograms()) {
    if (pool.MeasuredBy(histogram) != 0) reports[histogram.name] = pool.MeasuredBy(histogram);
  }
  return reports;
}

Json BinsToJson(const collector::Pool& pool, const profile::Layout& layout, Detail detail) {
  if (detail == Detail::kNone) return nullptr;
  Json histograms = Json::object();
  for (const profile::Histogram& histogram : layout.histograms()) {
    // The page has the families and the speeds as figures, and their bins are many.
    if (histogram.size() > kMostBinsOnPage) continue;
    const bool is_wanted = detail == Detail::kAll || histogram.name == "kernel_duration";
    if (!is_wanted || pool.MeasuredBy(histogram) == 0) continue;
    histograms[histogram.name] = {{"share", histogram.In(pool.shares)},
                                  {"error", histogram.In(pool.errors)}};
  }
  return histograms;
}

// With less than all detail, only the `detailed` applications have rows.
Json PoolingOf(const collector::Results& results, const std::set<std::string>& detailed,
               Detail detail) {
  const profile::Layout& layout = results.task.layout();
  const present::Table<collector::Pool> figures = PoolTable(layout);
  Json rows = Json::array();
  // A null name stands for all applications, and a null model for all models.
  const auto add_row = [&](const collector::Pool& unbiased, const Json& name, const Json& gpu,
                           Detail row_detail) {
    const collector::Pool pool = WithValidShares(unbiased, layout);
    rows.emplace_back(figures.ToJson(pool))
        .update({{"name", name},
                 {"gpu", gpu},
                 {"withheld", pool.withheld},
                 {"measured_by", MeasuredByToJson(pool, layout)},
                 {"histograms", BinsToJson(pool, layout, row_detail)},
                 {"pooled_periods", results.periods.size()}});
  };
  if (!results.applications.empty()) add_row(results.fleet, {}, {}, detail);
  for (const collector::Pool& pool : results.by_gpu) add_row(pool, {}, pool.gpu, detail);
  for (const auto* pools : {&results.by_name, &results.applications}) {
    for (const collector::Pool& pool : *pools) {
      const bool is_detailed = detailed.contains(pool.name);
      if (!is_detailed && detail != Detail::kAll) continue;
      add_row(pool, pool.name, pools == &results.by_name ? Json() : Json(pool.gpu),
              is_detailed ? detail : Detail::kNone);
    }
  }
  RoundNumbers(rows);
  return {{"span", SpanToJson(results.task, results.periods)}, {"rows", std::move(rows)}};
}

Json HistogramDescriptions(const profile::Layout& layout) {
  Json histograms;
  for (const profile::Histogram& histogram : layout.histograms()) {
    Json& entry = histograms[histogram.name] = DescribeHistogram(histogram);
    // Only the page needs the title of the rows' axis.
    if (histogram.rows.size() > 0) entry.merge_patch({{"rows", {{"title", histogram.rows.title}}}});
  }
  return histograms;
}

}  // namespace

Json PageData(const collector::Archive& archive, const Query& query,
              const collector::Results& results, const std::optional<LiveState>& live) {
  std::set<std::string> detailed = {query.application()};
  for (size_t i = 0; i < std::min(results.by_name.size(), kDetailedApplications); ++i)
    detailed.insert(results.by_name[i].name);
  const auto [before, after] = query.Compared(archive, results.periods);
  Json data = {{"task", TaskToJson(archive.task)},
               {"synthetic", results.synthetic},
               {"note", results.note},
               {"rules",
                {{"threshold", privacy::Calibrate(archive.task.parameters()).threshold()},
                 {"waiting", collector::kWaitingShare},
                 {"busy", collector::kBusyShare},
                 {"short_ns", profile::kShortKernelNs}}},
               {"stored", SpanToJson(archive.task, archive.periods)},
               {"is_readable", query.is_readable()},
               {"quarantined", QuarantinedToJson(results.quarantined)},
               {"pooled", PoolingOf(results, detailed, Detail::kAll)},
               {"before", PoolingOf(PoolResults(archive, before), detailed, Detail::kDurations)},
               {"after", PoolingOf(PoolResults(archive, after), detailed, Detail::kDurations)},
               {"layout", HistogramDescriptions(archive.task.layout())}};
  if (live) {
    data.emplace("live", Json{{"revision", live->revision},
                              {"poll_seconds", live->poll_seconds},
                              {"is_query_refused", live->is_query_refused}});
  }
  return data;
}

std::string RenderPage(const collector::Archive& archive, const Query& query,
                       const collector::Results& results, const std::optional<LiveState>& live) {
  const std::string style = fmt::format("{}{}", present::PageStyle(), DashboardStyle());
  return present::Render(
      {.title = results.synthetic ? "Penrose fleet profile (synthetic)" : "Penrose fleet profile",
       .style = style,
       .body = DashboardBody(),
       .data = PageData(archive, query, results, live),
       .scripts = {present::ChartLibrary(), DashboardScript()},
       .calls_its_server = live.has_value()});
}

}  // namespace penrose::dashboard
