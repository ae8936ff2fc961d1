#pragma once

#include <functional>

#include "present/value.h"

// What Table<Row> is made of. It is no template, so all rendering is compiled once. Use table.h,
// which documents the outputs and sees to it that each `void*` here points to a Row.
namespace penrose::present {

using RowPointers = std::vector<const void*>;
using Keys = std::vector<std::string>;

// What a page keeps of a long table: its first rows, and those at the top of each column of numbers
// that it shows, so that sorting by any of them finds the true leaders.
struct PageCut {
  size_t first_rows = 300;
  size_t top_rows = 25;
};

struct UntypedColumn {
  std::string key;
  std::string title;
  Unit unit = Unit::kPlain;
  std::function<Json(const void* row)> get;
  // The functions below may be empty.
  std::function<void(const Json& value, void* row)> set;
  std::function<std::string(const void* row)> shown_as;
  // Only of a nested list.
  std::function<std::string(const void* row)> list_to_csv;
  bool is_display_only = false;
  bool is_omitted_if_null = false;
  bool is_required = false;
};

struct UntypedTable {
  // Appends the columns of a struct inside a row. `find` gives its address, or null if it is an
  // empty optional. `emplace` gives its address too, after filling an empty optional.
  void Include(const UntypedTable& part, const std::function<const void*(const void* row)>& find,
               const std::function<void*(void* row)>& emplace);
  UntypedTable Select(const Keys& keys) const;
  // Throws std::logic_error if there is none.
  const UntypedColumn& ColumnOf(std::string_view key) const;

  Json RecordToJson(const void* row) const;
  Json ToJson(const RowPointers& rows) const;
  void ReadRecord(const Json& object, void* row) const;
  std::string ToCsv(const RowPointers& rows) const;
  std::string RecordToText(const void* row) const;
  std::string ToText(const RowPointers& rows, size_t most_rows) const;
  Json ToPageData(const RowPointers& rows, const PageCut& cut) const;
  Keys ListKeys() const;

  std::string title;
  std::vector<UntypedColumn> columns;
  // If empty, all columns with a title.
  Keys in_text;
  Keys on_page;
  // If not empty, the other columns are written as by ValueToBareCsv().
  Keys quoted_in_csv;
};

}  // namespace penrose::present
