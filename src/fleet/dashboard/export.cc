#include "fleet/dashboard/export.h"

#include "fleet/dashboard/page.h"
#include "fleet/dashboard/results_csv.h"
#include "fleet/dashboard/results_json.h"

namespace penrose::dashboard {

std::string Export(const collector::Archive& archive, const Query& query,
                   const collector::Results& pooled, std::string_view format) {
  if (format == "html") return RenderPage(archive, query, pooled);
  if (format == "csv") return ResultsToCsv(query.Narrow(pooled));
  Json json = ResultsToJson(query.Narrow(pooled));
  if (!query.ignored().empty()) json.emplace("ignored_parameters", query.ignored());
  return ToText(json, -1);
}

}  // namespace penrose::dashboard
