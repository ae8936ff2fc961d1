#pragma once

#include "collector/results.h"

namespace penrose::dashboard {

constexpr std::array<std::string_view, 3> kExportFormats = {"html", "json", "csv"};

// `format` is one of kExportFormats.
std::string Export(const collector::Results& results, std::string_view format);

}  // namespace penrose::dashboard
