#pragma once

#include "analyze/report/report.h"

// The page of `analyze --html`. This folder makes its data, which web/analyze/types.d.ts describes.
namespace penrose::analyze {

// One self-contained file. `arguments` are the traces as the user named them.
std::string ReportToPage(const Report& report, const Analysis& analysis, const LoadExcerpt& load,
                         const std::vector<std::string>& arguments);

// From web/analyze, embedded at build time.
std::string_view PageBody();
std::string_view PageScript();
std::string_view AnalysisStyle();

}  // namespace penrose::analyze
