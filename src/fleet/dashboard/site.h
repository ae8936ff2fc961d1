#pragma once

#include "fleet/roles/collector/options.h"

namespace penrose::dashboard {

// The dashboard and the routes of docs/designer/api.md, for the password or a read token.
// `options` must outlive them.
std::vector<net::Route> SiteRoutes(const collector::Options& options);

}  // namespace penrose::dashboard
