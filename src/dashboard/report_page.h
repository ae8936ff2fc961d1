#pragma once

#include "collector/results.h"

namespace penrose::dashboard {

// The results as one HTML file with charts, which needs no network.
std::string RenderReport(const collector::Results& results);

// The files web/report.*, embedded at build time.
std::string_view ReportBody();
std::string_view ReportScript();

}  // namespace penrose::dashboard
