#include "trace/importers/csv/csv_table.h"

#include "common/base/error.h"
#include "common/base/text.h"
#include "trace/importers/common/decimal.h"
#include "trace/importers/csv/csv_number.h"

namespace penrose::trace {
namespace {

constexpr int64_t kMaxPreambleBytes = int64_t{16} << 20;
constexpr size_t kSurveyedBytes = size_t{1} << 20;
constexpr int kDecisiveVotes = 100;
// Spreadsheets write a number from here on with an exponent and six digits.
constexpr int64_t kRoundedFrom = 100'000'000'000;

// The next line without its break, not consumed. `size` gets its length with the break.
std::string_view PeekLine(Input& input, size_t& size) {
  const auto find_end = [&] {
    const std::string_view window = input.window();
    return std::ranges::find_if(window, [](char c) { return c == '\n' || c == '\r'; }) -
           window.begin();
  };
  size_t end = find_end();
  while (end + 1 >= input.window().size() && std::ssize(input.window()) < kMaxPreambleBytes &&
         input.Extend()) {
    end = find_end();
  }
  const std::string_view window = input.window();
  size = std::min(window.size(), end + (window.substr(end).starts_with("\r\n") ? 2 : 1));
  return window.substr(0, end);
}

// Such as "==PROF== Disconnected from process 7".
bool IsProfilerMessage(std::string_view text) { return text.starts_with("=="); }

}  // namespace

CsvHeader::CsvHeader(const std::vector<std::string_view>& cells) {
  for (const std::string_view cell : cells) names_.push_back(ToLower(Trim(cell)));
}

Column CsvHeader::Find(std::string_view name) const {
  const auto found = std::ranges::find(names_, ToLower(name));
  if (found == names_.end()) return std::nullopt;
  return found - names_.begin();
}

std::optional<CsvHeader::UnitColumn> CsvHeader::FindWithUnit(std::string_view stem) const {
  const std::string lower = ToLower(stem);
  for (size_t i = 0; i < names_.size(); ++i) {
    if (!names_[i].starts_with(lower)) continue;
    const std::string_view rest = Trim(std::string_view(names_[i]).substr(lower.size()));
    if (rest.starts_with('(') && rest.ends_with(')')) {
      return UnitColumn{i, std::string(rest.substr(1, rest.size() - 2))};
    }
  }
  return std::nullopt;
}

AxisColumns CsvHeader::FindAxes(const std::string& stem) const {
  return {Find(stem + "X"), Find(stem + "Y"), Find(stem + "Z")};
}

std::optional<CsvTable> CsvTable::Find(Input& input, Intake& intake,
                                       const std::function<bool(const CsvHeader&)>& is_header) {
  CsvRecord record;
  for (int64_t line = 1; input.offset() < kMaxPreambleBytes; ++line) {
    size_t size = 0;
    const std::string_view text = PeekLine(input, size);
    if (size == 0) break;
    input.Consume(size);
    for (const char delimiter : {',', ';', '\t', '|'}) {
      const auto delimiters = static_cast<size_t>(std::ranges::count(text, delimiter));
      if (delimiters == 0 || delimiters >= kMaxColumns) continue;
      record.Parse(text, delimiter);
      CsvHeader header(record.cells);
      if (is_header(header)) return CsvTable(input, intake, std::move(header), delimiter, line + 1);
    }
  }
  return std::nullopt;
}

CsvTable::CsvTable(Input& input, Intake& intake, CsvHeader header, char delimiter, int64_t line)
    : input_(&input),
      intake_(&intake),
      header_(std::move(header)),
      delimiter_(delimiter),
      next_line_(line) {}

void CsvTable::Begin(Rules rules) {
  rules_ = std::move(rules);
  SurveyFirstRows();
  const std::optional<Piece>& piece = intake_->piece();
  if (!piece) return;
  if (piece->begin > 0) {
    if (piece->begin <= input_->offset()) intake_->RequireWholeFile();
    input_->Seek(piece->begin - 1);
    size_t size = 0;
    PeekLine(*input_, size);
    input_->Consume(size);
    border_ = piece->begin;
    while (!is_row_waiting_ && ReadRow()) is_row_waiting_ = IsAtSeam();
    if (is_row_waiting_) intake_->seam().first = row_offset_;
  }
  border_ = piece->end;
  key_at_border_.reset();
}

// Finds the decimal mark and the first units, and consumes nothing.
void CsvTable::SurveyFirstRows() {
  while (input_->window().size() < kSurveyedBytes && input_->Extend()) {
  }
  int lead_of_point = 0;
  bool has_seen_data = false;
  for (std::string_view rest = input_->window();
       !rest.empty() && std::abs(lead_of_point) < kDecisiveVotes; rest.remove_prefix(row_.size)) {
    if (IsProfilerMessage(rest)) {
      row_.size = std::min(rest.find_first_of("\r\n"), rest.size());
      continue;
    }
    row_.Parse(rest, delimiter_);
    if (HoldsData() && (row_.ends_with_line_break || input_->at_end())) {
      if (!std::exchange(has_seen_data, true) && IsUnitsRow())
        units_.assign(row_.cells.begin(), row_.cells.end());
      for (const std::string_view cell : row_.cells) lead_of_point += VoteOnMark(cell);
    }
  }
  if (lead_of_point != 0) {
    decimal_mark_ = lead_of_point > 0 ? '.' : ',';
  } else if (delimiter_ == ',') {
    decimal_mark_ = '.';  // What the profilers write.
  }
}

bool CsvTable::ReadRow() {
  if (input_->window().size() < 2) input_->Extend();
  while (IsProfilerMessage(input_->window())) {
    size_t size = 0;
    PeekLine(*input_, size);
    input_->Consume(size);
    ++next_line_;
    if (input_->window().size() < 2) input_->Extend();
  }
  if (input_->window().empty()) return false;
  row_.Parse(input_->window(), delimiter_);
  const auto first_line = [&] {
    return input_->window().substr(0, row_.size).find_first_of("\r\n");
  };
  const auto runs_on = [&] {
    return row_.has_open_quote && row_.size > 2 * kMaxNameBytes && first_line() != kNowhere;
  };
  while (row_.size == input_->window().size() && !runs_on() && input_->Extend())
    row_.Parse(input_->window(), delimiter_);
  is_misquoted_ = row_.has_stray_text && row_.cells.size() != header_.names().size();
  // A quote that was never closed must not take the rows below with it.
  if (row_.has_open_quote || row_.has_stray_text) {
    if (const size_t end = first_line(); end != kNowhere && end + 2 < row_.size) {
      is_misquoted_ = true;
      row_.size = end + 1;
    }
  }
  row_offset_ = input_->offset();
  row_line_ = next_line_++;
  const std::string_view inside = input_->window().substr(0, row_.size - 1);
  if (inside.find('\n') != kNowhere) next_line_ += std::ranges::count(inside, '\n');
  input_->Consume(row_.size);
  return true;
}

// Neighbouring pieces meet at the first row past their border for which this holds.
bool CsvTable::IsAtSeam() {
  if (row_offset_ < border_) return false;
  if (!rules_.together) return true;
  if (!key_at_border_) key_at_border_ = Text(rules_.together);
  return *key_at_border_ != Text(rules_.together);
}

bool CsvTable::NextRow() {
  while (std::exchange(is_row_waiting_, false) || ReadRow()) {
    if (IsAtSeam()) {
      intake_->seam().next = row_offset_;
      return false;
    }
    if (is_misquoted_ && (row_.has_open_quote || HoldsData())) {
      intake_->Skip("a quote in the row is not closed");
      continue;
    }
    const bool is_short = row_.cells.size() < rules_.cells;
    if (row_.has_open_quote ||
        (is_short && !row_.ends_with_line_break && (HoldsData() || Number(0)))) {
      intake_->Break(fmt::format("the table breaks off in {}", Where()));
      return false;
    }
    if (!HoldsData()) {
      if (IsHeaderAgain()) RequireSameHeader();
      continue;
    }
    if (IsUnitsRow()) {
      TakeUnits();
    } else if (is_short) {
      intake_->Skip("the row has too few cells");
    } else {
      return true;
    }
  }
  return false;
}

void CsvTable::TakeUnits() {
  if (std::ranges::equal(units_, row_.cells)) return;
  intake_->RequireWholeFile();
  units_.assign(row_.cells.begin(), row_.cells.end());
}

// Not blank, nor a title or a line of the program's own output, nor the header again.
bool CsvTable::HoldsData() const {
  const auto is_filled = [](std::string_view cell) { return !Trim(cell).empty(); };
  return std::any_of(row_.cells.begin() + 1, row_.cells.end(), is_filled) && !IsHeaderAgain();
}

// Its units may differ.
bool CsvTable::IsHeaderAgain() const {
  const auto is_name = [&](size_t column) {
    const std::string_view name = header_.names().at(column);
    const std::string_view stem = name.substr(0, name.find('('));
    return EqualsIgnoringCase(stem == name ? Text(column) : Text(column).substr(0, stem.size()),
                              stem);
  };
  return is_name(0) && is_name(1) && !(Text(0).empty() && Text(1).empty());
}

void CsvTable::RequireSameHeader() const {
  for (size_t column = 0; column < header_.names().size(); ++column) {
    if (EqualsIgnoringCase(Text(column), header_.names()[column])) continue;
    Fail(
        "{}: another table starts, with \"{}\" where the first has \"{}\"; give each in a file of "
        "its own",
        Where(), Excerpt(Text(column)), Excerpt(header_.names()[column]));
  }
}

// A piece does not know the lines above it.
std::string CsvTable::Where() const {
  return intake_->piece() ? fmt::format("the row at byte {}", row_offset_)
                          : fmt::format("line {}", row_line_);
}

std::string_view CsvTable::Unit(Column column) const {
  return column && *column < units_.size() ? Trim(units_[*column]) : "";
}

std::string_view CsvTable::Text(Column column) const {
  return column && *column < row_.cells.size() ? Trim(row_.cells[*column]) : "";
}

std::optional<int64_t> CsvTable::Number(Column column, int scale) const {
  const std::string_view cell = Text(column);
  if (std::ranges::all_of(cell, IsDigit)) return ParseDecimal(cell, scale);
  const std::string text = WithoutSpacers(cell);
  const char mark = decimal_mark_ != 0 ? decimal_mark_ : '.';
  const std::optional<int64_t> usual = ParseWithMark(text, mark, scale);
  const std::optional<int64_t> other = ParseWithMark(text, OtherMark(mark), scale);
  if (decimal_mark_ == 0 && usual && other && usual != other) {
    Fail(
        "{}: \"{}\" may hold a decimal mark or a thousands separator, and no other cell "
        "shows which; export the table again without digit grouping",
        Where(), Excerpt(cell));
  }
  return usual ? usual : other;
}

std::optional<double> CsvTable::Real(Column column) const {
  if (const auto thousandths = Number(column, 3)) return static_cast<double>(*thousandths) / 1000;
  if (const auto whole = Number(column)) return static_cast<double>(*whole);
  return std::nullopt;
}

std::optional<int64_t> CsvTable::WholeNumber(Column column) const {
  if (Text(column).empty()) return std::nullopt;
  if (const std::optional<int64_t> plain = ParseInteger(Text(column))) return plain;
  const std::string text = WithoutSpacers(Text(column));
  const size_t last = text.find_last_of(".,");
  if (decimal_mark_ == 0 && last != kNowhere) {
    if (const auto grouped = ParseWithMark(text, OtherMark(text[last]), 0)) return grouped;
  }
  return Number(column);
}

std::optional<int64_t> CsvTable::Bytes(Column column, std::string_view unit) const {
  const std::optional<int64_t> per_unit = BytesPerUnit(unit);
  if (per_unit == 1) return Times(WholeNumber(column), 1);
  const std::optional<int64_t> millionths = Times(Number(column, 6), 1);
  if (!millionths || !per_unit) return std::nullopt;
  return Plus(Times(*millionths / 1'000'000, per_unit),
              ((*millionths % 1'000'000 * *per_unit) + 500'000) / 1'000'000);
}

std::optional<int64_t> CsvTable::Nanoseconds(Column column, std::string_view unit) const {
  const std::optional<int> scale = NanosecondScale(unit);
  if (!scale) {
    if (!Number(column)) return std::nullopt;
    Fail("{}: the time {} has {}", Where(), Excerpt(Text(column)),
         unit.empty() ? "no unit" : fmt::format("the unknown unit \"{}\"", Excerpt(unit)));
  }
  if (*scale != 0) return Number(column, *scale);
  const std::optional<int64_t> time = WholeNumber(column);
  if (time >= kRoundedFrom && Text(column).find_first_of("eE") < 8) {
    Fail("{}: a spreadsheet has rounded the time {}; use the profiler's own file", Where(),
         Excerpt(Text(column)));
  }
  return time;
}

Axes CsvTable::AxesAt(const AxisColumns& columns) const {
  Axes axes{};
  std::ranges::transform(columns, axes.begin(),
                         [&](Column column) { return WholeNumber(column).value_or(0); });
  return axes;
}

int64_t CsvTable::Device(Column column) {
  const std::string_view cell = Text(column);
  if (cell == device_cell_) return device_;
  device_cell_ = cell;
  const size_t open = cell.rfind('(');
  if (open != kNowhere && cell.ends_with(')')) {
    device_ = ParseInteger(cell.substr(open + 1, cell.size() - open - 2)).value_or(0);
    intake_->AddDevice(device_, Trim(cell.substr(0, open)));
  } else if (const std::optional<int64_t> number = WholeNumber(column)) {
    device_ = *number;
  } else {
    device_ = ParseInteger(cell.substr(cell.rfind(' ') + 1)).value_or(0);
  }
  return device_;
}

}  // namespace penrose::trace
