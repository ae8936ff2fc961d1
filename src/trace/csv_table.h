#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "trace/input.h"
#include "trace/intake.h"

namespace penrose::trace {

// A column's position, if the table has it.
using Column = std::optional<size_t>;

// The names of a table's columns. Look-ups ignore case and surrounding space.
class CsvHeader {
 public:
  struct UnitColumn {
    size_t index;
    std::string unit;
  };

  explicit CsvHeader(const std::vector<std::string>& cells);

  const std::vector<std::string>& names() const { return names_; }
  Column Find(std::string_view name) const;
  bool Has(std::string_view name) const { return Find(name).has_value(); }
  // Finds "Start (ns)" by "Start".
  std::optional<UnitColumn> FindWithUnit(std::string_view stem) const;

 private:
  std::vector<std::string> names_;
};

// The rows of a CSV export (RFC 4180), as a profiler wrote it or a spreadsheet saved it again:
// with any of , ; tab | between cells, any line ending, other output above the header, and either
// decimal mark.
class CsvTable {
 public:
  // Skips lines up to the first that `is_header` accepts. Empty if there is none in the first
  // 16 MiB.
  static std::optional<CsvTable> Find(Input& input,
                                      const std::function<bool(const CsvHeader&)>& is_header);

  const CsvHeader& header() const { return header_; }

  // Moves to the next row that has at least `cells` cells. A shorter row is counted as skipped, or
  // as a break if the file ends in it; blank rows and the profiler's messages are passed over.
  bool NextRow(size_t cells, Intake& intake);

  // Trimmed. Empty for a column that the table or the row lacks.
  std::string_view Text(Column column) const;
  // The cell times 10^`scale`, or empty if it holds no number. Fails if it can be read two ways.
  std::optional<int64_t> Number(Column column, int scale = 0) const;
  // For a column that has no fractions, so that a mark before three digits groups them.
  std::optional<int64_t> WholeNumber(Column column) const;
  // A cell in `unit` ("MB"), as bytes.
  std::optional<int64_t> Bytes(Column column, std::string_view unit) const;
  // A cell in `unit` ("us"), as nanoseconds. Fails if that is no unit of time.
  std::optional<int64_t> Nanoseconds(Column column, std::string_view unit) const;
  // The product of the integers in a cell such as "(32, 4, 1)" or "  32    4    1".
  std::optional<int64_t> Volume(Column column) const;

 private:
  struct Row {
    std::vector<std::string> cells;
    int64_t line = 0;
    bool ends_with_line_break = true;
    bool has_open_quote = false;
  };

  CsvTable(Input& input, CsvHeader header, char delimiter, int64_t line);
  std::optional<Row> ReadRow();
  void DetectDecimalMark();
  bool HoldsData() const;

  Input* input_;
  CsvHeader header_;
  char delimiter_;
  int64_t line_;
  // 0 if the first rows do not show it.
  char decimal_mark_ = 0;
  std::deque<Row> read_ahead_;
  Row row_;
};

}  // namespace penrose::trace
