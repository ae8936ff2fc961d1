#pragma once

#include "fleet/dashboard/query.h"

namespace penrose::dashboard {

constexpr std::array<std::string_view, 3> kExportFormats = {"html", "json", "csv"};

// `pooled` is of the query's periods, and not narrowed. `format` is one of kExportFormats.
std::string Export(const collector::Archive& archive, const Query& query,
                   const collector::Results& pooled, std::string_view format);

}  // namespace penrose::dashboard
