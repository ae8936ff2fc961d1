#pragma once

#include "analyze/analysis.h"
#include "common/base/json.h"

// The report is the JSON of docs/analyst/analysis.md. Findings, comparisons and every other form of
// output are made from it.
namespace penrose::analyze {

constexpr std::string_view kReportFormat = "penrose-analysis";
constexpr int kReportVersion = 1;

Json MakeReport(const Analysis& analysis);

// The report's members that are lists of rows.
constexpr auto kReportTables = std::to_array<std::string_view>(
    {"shapes", "by_kernel", "classes", "streams", "devices", "ranks", "idle", "steps", "stragglers",
     "transfers", "counters", "series", "anomalies", "files"});

// A list of flat objects, with a column for each key of the first.
std::string RowsToCsv(const Json& rows);

// One self-contained page.
std::string RenderPage(const Analysis& analysis, Json report);

// From web/, embedded at build time.
std::string_view PageBody();
std::string_view PageScript();

}  // namespace penrose::analyze
