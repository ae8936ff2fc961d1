#pragma once

#include "collector/options.h"

namespace penrose::dashboard {

// The collector's pages, behind its password: the report at / and its data at /v1/results. Each
// pools all stored periods. `options` must outlive the routes.
std::vector<net::Route> SiteRoutes(const collector::Options& options);

}  // namespace penrose::dashboard
