#include "dashboard/report_page.h"

#include "dashboard/results_json.h"
#include "html/page.h"

namespace penrose::dashboard {

std::string RenderReport(const collector::Results& results) {
  return html::Render(
      {.title = results.synthetic ? "Penrose fleet profile (synthetic)" : "Penrose fleet profile",
       .style = html::PageStyle(),
       .body = ReportBody(),
       .data = ResultsToJson(results),
       .scripts = {html::ChartLibrary(), html::CommonScript(), ReportScript()}});
}

}  // namespace penrose::dashboard
