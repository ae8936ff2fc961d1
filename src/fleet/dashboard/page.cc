#include "fleet/dashboard/page.h"

#include "fleet/dashboard/answers.h"
#include "fleet/dashboard/results_json.h"
#include "fleet/privacy/calibration.h"
#include "fleet/profile/layout_json.h"
#include "fleet/roles/collector/bound.h"
#include "present/page.h"

namespace penrose::dashboard {
namespace {

// Of each span. Details are most of a page's size.
constexpr size_t kDetailedApplications = 100;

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

PageData::PageData(const collector::Archive& archive, const Spans& spans)
    : outline_(SourceToJson(archive.task, archive.provenance)) {
  // A span's pools are large, so only one's are held at a time.
  const auto pool = [&](const std::vector<protocol::Period>& periods, PageRows::Use use,
                        PageRows& rows) {
    const collector::Results results = PoolResults(archive, periods);
    rows = PageRows(results, use);
    if (use == PageRows::Use::kMain)
      outline_["quarantined"] = QuarantinedToJson(results.quarantined);
    return decisions::SubjectsOf(results);
  };
  const auto pooled = pool(spans.pooled, PageRows::Use::kMain, pooled_);
  const auto before = pool(spans.before, PageRows::Use::kCompared, before_);
  const auto after = pool(spans.after, PageRows::Use::kCompared, after_);
  outline_.update({{"rules",
                    {{"threshold", privacy::Calibrate(archive.task.parameters()).threshold()},
                     {"waiting", collector::kWaitingShare},
                     {"busy", collector::kBusyShare},
                     {"short_ns", profile::kShortKernelNs}}},
                   {"stored", SpanToJson(archive.task, archive.periods)},
                   {"former_names", archive.former_names},
                   {"layout", HistogramDescriptions(archive.task.layout())},
                   {"trends", TrendsToJson(archive, spans.pooled)},
                   {"changes",
                    {{"time", ChangesToJson(ChangesBetweenSpans(before, after))},
                     {"gpu", ChangesToJson(ChangesBetweenModels(pooled))},
                     {"driver", ChangesToJson(ChangesBetweenDrivers(pooled))}}}});
}

std::string PageData::ToJson(const Query& query, const std::optional<LiveState>& live) const {
  std::set<std::string> detailed = {query.application()};
  for (const PageRows* rows : {&pooled_, &before_, &after_}) {
    const auto largest =
        std::span(rows->names()).first(std::min(rows->names().size(), kDetailedApplications));
    detailed.insert(largest.begin(), largest.end());
  }
  Json outline = outline_;
  outline["is_readable"] = query.is_readable();
  if (live) {
    outline["live"] = {{"revision", live->revision},
                       {"poll_seconds", live->poll_seconds},
                       {"is_query_refused", live->is_query_refused}};
  }
  return fmt::format(R"({{"pooled":{},"before":{},"after":{},{})", pooled_.ToText(detailed),
                     before_.ToText(detailed), after_.ToText(detailed),
                     ToShortText(std::move(outline)).substr(1));
}

std::string PageData::ToHtml(const Query& query, const std::optional<LiveState>& live) const {
  const std::string style = fmt::format("{}{}", present::PageStyle(), DashboardStyle());
  const bool is_synthetic = outline_.at("synthetic");
  return present::Render(
      {.title = is_synthetic ? "Penrose fleet profile (synthetic)" : "Penrose fleet profile",
       .style = style,
       .body = DashboardBody(),
       .data = ToJson(query, live),
       .scripts = {present::ChartLibrary(), DashboardScript()},
       .calls_its_server = live.has_value()});
}

std::string PageData::DetailsOf(const std::string& application) const {
  return fmt::format(R"({{"pooled":{},"before":{},"after":{}}})", pooled_.RowsOf(application),
                     before_.RowsOf(application), after_.RowsOf(application));
}

}  // namespace penrose::dashboard
