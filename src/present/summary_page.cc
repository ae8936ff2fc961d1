#include "present/summary_page.h"

#include "present/page.h"

namespace penrose::present {

std::string Render(const SummaryPage& page) {
  Json sections = Json::array();
  for (const auto& [title, sentences, table, bars] : page.sections) {
    sections.push_back(
        {{"title", title}, {"sentences", sentences}, {"table", table}, {"bars", bars}});
  }
  const Json data = {{"title", page.title},
                     {"lead", page.lead},
                     {"warnings", page.warnings},
                     {"sections", std::move(sections)}};
  return Render(Page{.title = "Penrose: " + page.title,
                     .style = PageStyle(),
                     .body = SummaryBody(),
                     .data = ToText(data, -1),
                     .scripts = {ChartLibrary(), SummaryScript()}});
}

}  // namespace penrose::present
