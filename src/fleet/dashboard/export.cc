#include "fleet/dashboard/export.h"

#include "common/base/text.h"
#include "fleet/dashboard/page.h"
#include "fleet/dashboard/results_csv.h"
#include "fleet/dashboard/results_json.h"

namespace penrose::dashboard {

std::string Document::Whole() const {
  std::string text;
  for (size_t i = 0; i < parts; ++i) text += make_part(i);
  return text;
}

Document ExportJson(collector::Results results, const std::vector<std::string>& ignored) {
  // A name cannot hold this, since its quotes would be escaped.
  constexpr std::string_view kListStart = "\"applications\":[";
  Json outline = OutlineToJson(results);
  if (!ignored.empty()) outline.emplace("ignored_parameters", ignored);
  std::string text = ToText(outline, -1);
  const size_t gap = text.find(kListStart) + kListStart.size();
  const size_t parts = results.applications.size() + 2;
  return {parts, [text = std::move(text), gap, pools = std::move(results.applications),
                  layout = &results.task.layout()](size_t part) {
            if (part == 0) return text.substr(0, gap);
            if (part > pools.size()) return text.substr(gap);
            return fmt::format("{}{}", part > 1 ? "," : "",
                               Trim(ToText(PoolToJson(pools[part - 1], *layout), -1)));
          }};
}

Document ExportCsv(collector::Results results) {
  const profile::Layout* layout = &results.task.layout();
  const size_t parts = results.applications.size() + 1;
  return {parts, [header = BinsToCsv({}, *layout), pools = std::move(results.applications),
                  layout](size_t part) {
            if (part == 0) return header;
            return BinsToCsv(std::span(pools).subspan(part - 1, 1), *layout).substr(header.size());
          }};
}

std::string Export(const collector::Archive& archive, const Query& query,
                   const collector::Results& pooled, std::string_view format) {
  if (format == "html") return PageData(archive, query.Spans(archive)).ToHtml(query);
  if (format == "csv") return ExportCsv(query.Narrow(pooled)).Whole();
  return ExportJson(query.Narrow(pooled), query.ignored()).Whole();
}

}  // namespace penrose::dashboard
