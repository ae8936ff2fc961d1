#pragma once

#include "fleet/dashboard/query.h"

namespace penrose::dashboard {

constexpr std::array<std::string_view, 3> kExportFormats = {"html", "json", "csv"};

// A text that is made in parts, so that it need never be held whole.
struct Document {
  size_t parts = 0;
  std::function<std::string(size_t)> make_part;

  std::string Whole() const;
};

// These have a part for each application. `ignored` names the parameters that had no effect.
Document ExportJson(collector::Results results, const std::vector<std::string>& ignored = {});
Document ExportCsv(collector::Results results);

// `pooled` is of the query's periods, and not narrowed. `format` is one of kExportFormats.
std::string Export(const collector::Archive& archive, const Query& query,
                   const collector::Results& pooled, std::string_view format);

}  // namespace penrose::dashboard
