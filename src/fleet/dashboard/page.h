#pragma once

#include "common/base/json.h"
#include "fleet/dashboard/query.h"

namespace penrose::dashboard {

// All that the dashboard's views draw; web/fleet/dashboard/types.d.ts describes it. `results` are
// of the query's periods. Its application is no filter here, but has its histograms included
// however small it is.
Json PageData(const collector::Archive& archive, const Query& query,
              const collector::Results& results);

// The dashboard as one HTML file. With the key "live" in `data` it asks its server for news, and
// otherwise needs no network.
std::string RenderPage(Json data);

// The files of web/fleet/dashboard, embedded at build time.
std::string_view DashboardBody();
std::string_view DashboardStyle();
std::string_view DashboardScript();

}  // namespace penrose::dashboard
