#pragma once

#include <functional>
#include <vector>

#include "trace/importers/common/input.h"
#include "trace/importers/common/intake.h"
#include "trace/importers/csv/csv_record.h"

namespace penrose::trace {

// A column's position, if the table has it.
using Column = std::optional<size_t>;
using AxisColumns = std::array<Column, 3>;

// The names of a table's columns. Look-ups ignore case and surrounding space.
class CsvHeader {
 public:
  struct UnitColumn {
    size_t index;
    std::string unit;
  };

  explicit CsvHeader(const std::vector<std::string_view>& cells);

  const std::vector<std::string>& names() const { return names_; }
  Column Find(std::string_view name) const;
  bool Has(std::string_view name) const { return Find(name).has_value(); }
  // Finds "Start (ns)" by "Start".
  std::optional<UnitColumn> FindWithUnit(std::string_view stem) const;
  // Finds "GrdX", "GrdY" and "GrdZ" by "Grd".
  AxisColumns FindAxes(const std::string& stem) const;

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
  static std::optional<CsvTable> Find(Input& input, Intake& intake,
                                      const std::function<bool(const CsvHeader&)>& is_header);

  const CsvHeader& header() const { return header_; }

  struct Rules {
    // A row with fewer is counted as skipped, or as a break if the file ends in it.
    size_t cells = 0;
    // Whether the row gives the columns' units, for the rows below it.
    std::function<bool()> is_units_row;
    // Neighbouring rows that agree in this column go to the same piece.
    Column together;
  };
  // Goes to the start of the table, or of the intake's piece.
  void Begin(Rules rules);
  // Passes over blank rows and the profiler's messages.
  bool NextRow();

  // Different for each row of a file.
  int64_t row_offset() const { return row_offset_; }
  // From the last row of units; empty without one.
  std::string_view Unit(Column column) const;
  // Trimmed. Empty for a column that the table or the row lacks.
  std::string_view Text(Column column) const;
  // The cell times 10^`scale`, or empty if it holds no number. Fails if it can be read two ways.
  std::optional<int64_t> Number(Column column, int scale = 0) const;
  std::optional<double> Real(Column column) const;
  // For a column that has no fractions, so that a mark before three digits groups them.
  std::optional<int64_t> WholeNumber(Column column) const;
  // A cell in `unit` ("MB"), as bytes.
  std::optional<int64_t> Bytes(Column column, std::string_view unit) const;
  // A cell in `unit` ("us"), as nanoseconds. Fails if that is no unit of time.
  std::optional<int64_t> Nanoseconds(Column column, std::string_view unit) const;
  Axes AxesAt(const AxisColumns& columns) const;
  // From "0", "Agent 2" or "NVIDIA H100 NVL (0)", whose name goes to the intake.
  int64_t Device(Column column);

 private:
  CsvTable(Input& input, Intake& intake, CsvHeader header, char delimiter, int64_t line);
  void SurveyFirstRows();
  bool ReadRow();
  bool IsAtSeam();
  bool HoldsData() const;
  bool IsHeaderAgain() const;
  void RequireSameHeader() const;
  bool IsUnitsRow() const { return rules_.is_units_row && rules_.is_units_row(); }
  void TakeUnits();
  std::string Where() const;

  Input* input_;
  Intake* intake_;
  CsvHeader header_;
  char delimiter_;
  Rules rules_;
  // 0 if the first rows do not show it.
  char decimal_mark_ = 0;
  std::vector<std::string> units_;
  CsvRecord row_;
  bool is_misquoted_ = false;
  int64_t row_offset_ = 0;
  int64_t row_line_ = 0;
  int64_t next_line_;
  // Rows from this byte on are past a border of the piece.
  int64_t border_ = kEndOfPieces;
  std::optional<std::string> key_at_border_;
  // The row has been read, and NextRow() has yet to look at it.
  bool is_row_waiting_ = false;
  std::string device_cell_;
  int64_t device_ = 0;
};

}  // namespace penrose::trace
