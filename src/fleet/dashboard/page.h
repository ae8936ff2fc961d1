#pragma once

#include "common/base/json.h"
#include "fleet/dashboard/query.h"

namespace penrose::dashboard {

// What the collector adds to a page that it serves, so that the page can ask it for news.
struct LiveState {
  // Changes whenever the results or their names do.
  std::string revision;
  int64_t poll_seconds = 0;
  // The URL's query made no sense, so the page holds the default results instead.
  bool is_query_refused = false;
};

// All that the dashboard's views draw; web/fleet/dashboard/types.d.ts describes it. `results` are
// of the query's periods. The query's application is no filter here, but has its histograms
// included however small it is.
Json PageData(const collector::Archive& archive, const Query& query,
              const collector::Results& results, const std::optional<LiveState>& live = {});

// The dashboard as one HTML file, which holds that data. Without `live` it needs no network.
std::string RenderPage(const collector::Archive& archive, const Query& query,
                       const collector::Results& results,
                       const std::optional<LiveState>& live = {});

// The files of web/fleet/dashboard, embedded at build time.
std::string_view DashboardBody();
std::string_view DashboardStyle();
std::string_view DashboardScript();

}  // namespace penrose::dashboard
