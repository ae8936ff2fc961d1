#include "present/untyped_table.h"

#include <set>
#include <span>
#include <utility>

#include "common/base/text.h"
#include "present/text.h"

namespace penrose::present {
namespace {

using Columns = std::vector<const UntypedColumn*>;

Columns Shown(const UntypedTable& table, const Keys& keys) {
  Columns shown;
  for (const std::string& key : keys) shown.push_back(&table.ColumnOf(key));
  if (!keys.empty()) return shown;
  for (const UntypedColumn& column : table.columns) {
    if (!column.title.empty()) shown.push_back(&column);
  }
  return shown;
}

std::string CellText(const UntypedColumn& column, const void* row) {
  return column.shown_as ? column.shown_as(row) : ValueToText(column.get(row), column.unit);
}

// Null if the column has nothing in it.
Json FirstValue(const UntypedColumn& column, std::span<const void* const> rows) {
  for (const void* row : rows) {
    if (Json value = column.get(row); !value.is_null()) return value;
  }
  return nullptr;
}

// The positions of the column's greatest numbers, and of its least if those are negative.
std::vector<size_t> ExtremesOf(const UntypedColumn& column, const RowPointers& rows, size_t count) {
  std::vector<std::pair<double, size_t>> numbers;
  for (size_t i = 0; i < rows.size(); ++i) {
    const Json value = column.get(rows[i]);
    if (value.is_number()) numbers.emplace_back(value.get<double>(), i);
  }
  std::ranges::stable_sort(numbers, std::greater(), &std::pair<double, size_t>::first);
  std::vector<size_t> positions;
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (i < count || (i + count >= numbers.size() && numbers[i].first < 0))
      positions.push_back(numbers[i].second);
  }
  return positions;
}

std::set<size_t> RowsToKeep(const Columns& shown, const RowPointers& rows, const PageCut& cut) {
  std::set<size_t> kept;
  for (size_t i = 0; i < std::min(rows.size(), cut.first_rows); ++i) kept.insert(i);
  for (const UntypedColumn* column : shown) {
    if (kept.size() == rows.size() || column->unit == Unit::kIdentifier) continue;
    for (const size_t position : ExtremesOf(*column, rows, cut.top_rows)) kept.insert(position);
  }
  return kept;
}

// Scripts would round an integer past 2^53, such as a timestamp, so it travels as text.
Json ForScripts(Json value) {
  const bool is_too_long = value.is_number_integer() && std::abs(value.get<double>()) >= 0x1p53;
  return is_too_long ? Json(value.dump()) : std::move(value);
}

}  // namespace

void UntypedTable::Include(const UntypedTable& part,
                           const std::function<const void*(const void*)>& find,
                           const std::function<void*(void*)>& emplace) {
  const auto of_part = [&](auto& function, const auto& if_absent) {
    if (!function) return;
    function = [find, function, if_absent](const void* row) {
      const void* found = find(row);
      return found == nullptr ? if_absent : function(found);
    };
  };
  for (UntypedColumn column : part.columns) {
    of_part(column.get, Json());
    of_part(column.shown_as, ValueToText(nullptr, column.unit));
    of_part(column.list_to_csv, std::string());
    if (column.set) {
      column.set = [find, emplace, set = column.set](const Json& value, void* row) {
        if (!value.is_null() || find(row) != nullptr) set(value, emplace(row));
      };
    }
    columns.push_back(std::move(column));
  }
}

UntypedTable UntypedTable::Select(const Keys& keys) const {
  UntypedTable selected{title};
  for (const std::string& key : keys) selected.columns.push_back(ColumnOf(key));
  return selected;
}

const UntypedColumn& UntypedTable::ColumnOf(std::string_view key) const {
  const auto column = std::ranges::find(columns, key, &UntypedColumn::key);
  if (column == columns.end())
    Fail<std::logic_error>(R"(the table "{}" has no column "{}")", title, key);
  return *column;
}

Json UntypedTable::RecordToJson(const void* row) const {
  Json object = Json::object();
  // Growing an ordered object copies its members, and they may be whole tables.
  object.get_ref<Json::object_t&>().reserve(columns.size());
  for (const UntypedColumn& column : columns) {
    if (column.is_display_only) continue;
    Json value = column.get(row);
    if (!value.is_null() || !column.is_omitted_if_null) object[column.key] = std::move(value);
  }
  return object;
}

Json UntypedTable::ToJson(const RowPointers& rows) const {
  Json array = Json::array();
  for (const void* row : rows) array.push_back(RecordToJson(row));
  return array;
}

void UntypedTable::ReadRecord(const Json& object, void* row) const {
  if (!object.is_object()) Fail("expected an object");
  for (const UntypedColumn& column : columns) {
    if (!column.set || (!column.is_required && !object.contains(column.key))) continue;
    const Json& value = Member(object, column.key);
    About(fmt::format("\"{}\"", column.key), [&] { column.set(value, row); });
  }
}

std::string UntypedTable::ToCsv(const RowPointers& rows) const {
  std::string csv;
  const auto add_line = [&](const auto& cell_of) {
    const char* separator = "";
    for (const UntypedColumn& column : columns) {
      if (!column.is_display_only) csv += std::exchange(separator, ",") + cell_of(column);
    }
    csv += "\r\n";
  };
  add_line([](const UntypedColumn& column) { return column.key; });
  for (const void* row : rows) {
    add_line([&](const UntypedColumn& column) {
      const bool is_bare =
          !quoted_in_csv.empty() && std::ranges::count(quoted_in_csv, column.key) == 0;
      return is_bare ? ValueToBareCsv(column.get(row)) : ValueToCsv(column.get(row));
    });
  }
  return csv;
}

std::string UntypedTable::RecordToText(const void* row) const {
  TextTable table("<<");
  for (const UntypedColumn* column : Shown(*this, in_text)) {
    if (!column->get(row).is_null()) table.Add({column->title, CellText(*column, row)});
  }
  return (title.empty() ? "" : Printable(title) + '\n') + table.ToText();
}

std::string UntypedTable::ToText(const RowPointers& rows, size_t most_rows) const {
  const auto first_rows = std::span(rows).first(std::min(rows.size(), most_rows));
  Columns shown;
  std::string alignment;
  std::vector<std::string> headings;
  for (const UntypedColumn* column : Shown(*this, in_text)) {
    const Json value = FirstValue(*column, first_rows);
    if (value.is_null() && (!column->shown_as || first_rows.empty())) continue;
    shown.push_back(column);
    const bool is_text = value.is_array() && column->shown_as;
    alignment += is_text || value.is_string() || value.is_boolean() ? '<' : '>';
    headings.push_back(column->title);
  }
  if (shown.empty()) return "";
  TextTable table(alignment);
  table.Add(std::move(headings));
  for (const void* row : first_rows) {
    std::vector<std::string> cells;
    for (const UntypedColumn* column : shown) cells.push_back(CellText(*column, row));
    table.Add(std::move(cells));
  }
  std::string heading = Printable(title);
  if (first_rows.size() < rows.size())
    heading += fmt::format(" ({} of {})", first_rows.size(), rows.size());
  return (heading.empty() ? "" : std::string(Trim(heading)) + '\n') + table.ToText();
}

Json UntypedTable::ToPageData(const RowPointers& rows, const PageCut& cut) const {
  Json described = Json::array();
  for (const UntypedColumn& column : columns) {
    described.push_back({{"key", column.key},
                         {"title", column.title},
                         {"unit", NameOf(column.unit)},
                         {"is_in_csv", !column.is_display_only}});
  }
  const Columns shown_columns = Shown(*this, on_page);
  Keys shown;
  for (const UntypedColumn* column : shown_columns) shown.push_back(column->key);
  Json values = Json::array();
  for (const size_t position : RowsToKeep(shown_columns, rows, cut)) {
    Json& object = values.emplace_back(Json::object());
    for (const UntypedColumn& column : columns) {
      object[column.key] = ForScripts(column.get(rows[position]));
      if (column.shown_as) object[column.key + "_text"] = column.shown_as(rows[position]);
    }
  }
  return {{"title", title},
          {"columns", std::move(described)},
          {"shown", shown},
          {"row_count", rows.size()},
          {"rows", std::move(values)}};
}

Keys UntypedTable::ListKeys() const {
  Keys keys;
  for (const UntypedColumn& column : columns) {
    if (column.list_to_csv) keys.push_back(column.key);
  }
  return keys;
}

}  // namespace penrose::present
