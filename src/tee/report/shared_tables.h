#pragma once

#include "present/summary_page.h"
#include "present/table.h"
#include "tee/run_summary.h"
#include "tee/split.h"

// What more than one result has.
namespace penrose::tee {

// "2.25x", or "-" if it is empty.
std::string RatioText(std::optional<double> ratio);

present::Table<Totals> TotalsTable();
present::Table<RunSummary> RunTable();
present::Table<Slowdown> SlowdownTable();

// An object with a member for each part.
Json SplitToJson(const Split& split);
std::string SplitToText(const Split& split, const std::string& on_title);
present::SummaryPage::Section SplitToSection(const Split& split, const std::string& on_title);

// The JSON of a record, after the members that name its format.
template <typename Record>
Json ToDocument(std::string_view format, const present::Table<Record>& table,
                const Record& record) {
  Json document = NewDocument(format, 1);
  document.update(table.ToJson(record));
  return document;
}

}  // namespace penrose::tee
