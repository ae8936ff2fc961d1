#pragma once

#include "fleet/dashboard/page_rows.h"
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

// All that the dashboard's views draw for some spans; web/fleet/dashboard/types.d.ts describes it.
// Making it takes seconds for a large fleet. What follows is quick, and thread-safe.
class PageData {
 public:
  PageData(const collector::Archive& archive, const Spans& spans);

  // The query's application is no filter here, but has its details included however small it is.
  std::string ToJson(const Query& query, const std::optional<LiveState>& live = {}) const;
  // The dashboard as one file, which holds that. Without `live` it needs no network.
  std::string ToHtml(const Query& query, const std::optional<LiveState>& live = {}) const;
  // The JSON of one application's details, in each of the spans.
  std::string DetailsOf(const std::string& application) const;

 private:
  // All but the rows.
  Json outline_;
  PageRows pooled_;
  PageRows before_;
  PageRows after_;
};

// The files of web/fleet/dashboard, embedded at build time.
std::string_view DashboardBody();
std::string_view DashboardStyle();
std::string_view DashboardScript();

}  // namespace penrose::dashboard
