#include "analyze/report.h"
#include "common/base/text.h"

namespace penrose::analyze {
namespace {

std::string CellOf(const Json& value) {
  if (value.is_null()) return "";
  if (value.is_string()) return CsvCell(ToValidUtf8(value.get<std::string>()));
  if (!value.is_array()) return value.dump();
  std::string axes;
  for (const Json& axis : value) axes += (axes.empty() ? "" : "x") + axis.dump();
  return axes;
}

}  // namespace

std::string RowsToCsv(const Json& rows) {
  std::string csv;
  const auto add_line = [&](const auto& cell_of) {
    const char* separator = "";
    for (const auto& column : rows[0].items())
      csv += std::exchange(separator, ",") + cell_of(column.key());
    csv += "\r\n";
  };
  if (!rows.empty()) add_line([](const std::string& key) { return key; });
  for (const Json& row : rows)
    add_line([&](const std::string& key) { return CellOf(row.at(key)); });
  return csv;
}

}  // namespace penrose::analyze
