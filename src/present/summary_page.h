#pragma once

#include "present/untyped_table.h"

namespace penrose::present {

// A page of sentences, tables and bar charts, for a result that needs no script of its own. All of
// it may be users' text.
struct SummaryPage {
  // What is empty is left out, and so is a section with nothing but a title.
  struct Section {
    std::string title;
    std::vector<std::string> sentences;
    // From Table::ToPageData().
    Json table;
    // Columns of the table, of one unit, to draw as bars for its first rows.
    Keys bars;
  };

  std::string title;
  std::string lead;
  std::vector<std::string> warnings;
  std::vector<Section> sections;
};

std::string Render(const SummaryPage& page);

// From web/summary, embedded at build time.
std::string_view SummaryBody();
std::string_view SummaryScript();

}  // namespace penrose::present
