#include "dashboard/export.h"

#include "dashboard/report_page.h"
#include "dashboard/results_csv.h"
#include "dashboard/results_json.h"

namespace penrose::dashboard {

std::string Export(const collector::Results& results, std::string_view format) {
  if (format == "html") return RenderReport(results);
  if (format == "csv") return ResultsToCsv(results);
  return ToText(ResultsToJson(results), -1);
}

}  // namespace penrose::dashboard
