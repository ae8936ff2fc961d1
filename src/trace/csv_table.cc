#include "trace/csv_table.h"

#include "base/error.h"
#include "base/text.h"
#include "trace/decimal.h"

namespace penrose::trace {
namespace {

constexpr uint64_t kMaxPreambleBytes = uint64_t{16} << 20;
constexpr uint64_t kReadAheadBytes = uint64_t{1} << 20;
constexpr size_t kMaxColumns = 65536;

struct Record {
  std::vector<std::string> cells;
  // With the line break, if there is one.
  size_t size = 0;
  bool ends_with_line_break = false;
  bool has_open_quote = false;
};

// Appends a quoted cell's content, and returns the position after it, or kNowhere if it stays open.
size_t ParseQuoted(std::string_view text, size_t at, std::string& cell) {
  while (true) {
    const size_t quote = text.find('"', at);
    if (quote == kNowhere) return kNowhere;
    cell += text.substr(at, quote - at);
    if (!text.substr(quote + 1).starts_with('"')) return quote + 1;
    cell += '"';
    at = quote + 2;
  }
}

Record ParseRecord(std::string_view text, char delimiter) {
  Record record{.size = text.size()};
  for (size_t at = 0; at <= text.size(); ++at) {
    if (record.cells.size() == kMaxColumns) Fail("a row has more than {} cells", kMaxColumns);
    std::string& cell = record.cells.emplace_back();
    while (at < text.size() && text[at] == ' ') ++at;
    if (text.substr(at).starts_with('"')) at = ParseQuoted(text, at + 1, cell);
    record.has_open_quote = at == kNowhere;
    if (record.has_open_quote) break;
    const size_t start = at;
    while (at < text.size() && text[at] != delimiter && text[at] != '\n' && text[at] != '\r') ++at;
    cell += text.substr(start, at - start);
    if (at < text.size() && text[at] != delimiter) {
      record.size = at + (text.substr(at).starts_with("\r\n") ? 2 : 1);
      record.ends_with_line_break = true;
      break;
    }
  }
  return record;
}

// The next line without its break, not consumed. `size` gets its length with the break.
std::string_view PeekLine(Input& input, size_t& size) {
  const auto find_end = [&] {
    const std::string_view window = input.window();
    return std::ranges::find_if(window, [](char c) { return c == '\n' || c == '\r'; }) -
           window.begin();
  };
  size_t end = find_end();
  while (end + 1 >= input.window().size() && input.window().size() < kMaxPreambleBytes &&
         input.Extend()) {
    end = find_end();
  }
  const std::string_view window = input.window();
  size = std::min(window.size(), end + (window.substr(end).starts_with("\r\n") ? 2 : 1));
  return window.substr(0, end);
}

// Such as "==PROF== Disconnected from process 7".
bool IsProfilerMessage(std::string_view text) { return text.starts_with("=="); }

// Drops the spaces and apostrophes with which some locales group digits.
std::string WithoutSpacers(std::string_view cell) {
  std::string text(cell);
  for (const std::string_view spacer : {" ", "'", "\u00a0", "\u202f", "\u2019"}) {
    for (size_t at = text.find(spacer); at != kNowhere; at = text.find(spacer, at)) {
      text.erase(at, spacer.size());
    }
  }
  return text;
}

char OtherMark(char mark) { return mark == '.' ? ',' : '.'; }

// Reads `text` with `mark` as the decimal mark. The other mark may only group digits in threes.
std::optional<int64_t> ParseWithMark(std::string text, char mark, int scale) {
  const char grouper = OtherMark(mark);
  const size_t first = text.find(grouper);
  if (first != kNowhere) {
    const size_t lead = text.starts_with('-') ? 1 : 0;
    const size_t end = std::min(text.find(mark), text.size());
    if (first == lead || first > lead + 3 || first > end || text[lead] == '0') return std::nullopt;
    if ((end - first) % 4 != 0 || text.find(grouper, end) != kNowhere) return std::nullopt;
    for (size_t i = first; i < end; ++i) {
      if ((text[i] == grouper) != ((i - first) % 4 == 0)) return std::nullopt;
    }
    std::erase(text, grouper);
  }
  std::ranges::replace(text, ',', '.');
  return ParseDecimal(text, scale);
}

}  // namespace

CsvHeader::CsvHeader(const std::vector<std::string>& cells) {
  for (const std::string& cell : cells) names_.push_back(ToLower(Trim(cell)));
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

std::optional<CsvTable> CsvTable::Find(Input& input,
                                       const std::function<bool(const CsvHeader&)>& is_header) {
  for (int64_t line = 1; input.offset() < kMaxPreambleBytes; ++line) {
    size_t size = 0;
    const std::string_view text = PeekLine(input, size);
    if (size == 0) break;
    input.Consume(size);
    for (const char delimiter : {',', ';', '\t', '|'}) {
      const auto delimiters = static_cast<size_t>(std::ranges::count(text, delimiter));
      if (delimiters == 0 || delimiters >= kMaxColumns) continue;
      CsvHeader header(ParseRecord(text, delimiter).cells);
      if (is_header(header)) return CsvTable(input, std::move(header), delimiter, line + 1);
    }
  }
  return std::nullopt;
}

CsvTable::CsvTable(Input& input, CsvHeader header, char delimiter, int64_t line)
    : input_(&input), header_(std::move(header)), delimiter_(delimiter), line_(line) {
  const uint64_t end = input.offset() + kReadAheadBytes;
  while (input.offset() < end) {
    std::optional<Row> row = ReadRow();
    if (!row) break;
    read_ahead_.push_back(*std::move(row));
  }
  DetectDecimalMark();
}

// Each cell that is a number under only one of the marks is a vote for it.
void CsvTable::DetectDecimalMark() {
  int64_t lead_of_point = 0;
  for (const Row& row : read_ahead_) {
    for (const std::string& cell : row.cells) {
      if (cell.size() > 40 || cell.find_first_of(".,") == kNowhere) continue;
      const std::string text = WithoutSpacers(cell);
      lead_of_point += static_cast<int>(ParseWithMark(text, '.', 0).has_value()) -
                       static_cast<int>(ParseWithMark(text, ',', 0).has_value());
    }
  }
  if (lead_of_point != 0) {
    decimal_mark_ = lead_of_point > 0 ? '.' : ',';
  } else if (delimiter_ == ',') {
    decimal_mark_ = '.';  // What the profilers write.
  }
}

std::optional<CsvTable::Row> CsvTable::ReadRow() {
  size_t size = 0;
  while (IsProfilerMessage(PeekLine(*input_, size))) {
    input_->Consume(size);
    ++line_;
  }
  if (size == 0) return std::nullopt;
  Record record = ParseRecord(input_->window(), delimiter_);
  while (record.size == input_->window().size() && input_->Extend()) {
    record = ParseRecord(input_->window(), delimiter_);
  }
  Row row{std::move(record.cells), line_, record.ends_with_line_break, record.has_open_quote};
  line_ += std::max<int64_t>(1, std::ranges::count(input_->window().substr(0, record.size), '\n'));
  input_->Consume(record.size);
  return row;
}

bool CsvTable::NextRow(size_t cells, Intake& intake) {
  while (true) {
    if (!read_ahead_.empty()) {
      row_ = std::move(read_ahead_.front());
      read_ahead_.pop_front();
    } else if (std::optional<Row> row = ReadRow()) {
      row_ = *std::move(row);
    } else {
      return false;
    }
    const bool is_short = row_.cells.size() < cells;
    if (row_.has_open_quote ||
        (is_short && !row_.ends_with_line_break && (HoldsData() || Number(0)))) {
      intake.Break(fmt::format("the table breaks off in line {}", row_.line));
      return false;
    }
    if (!HoldsData()) continue;
    if (!is_short) return true;
    intake.Skip("the row has too few cells");
  }
}

// Not blank, nor a title or a line of the program's own output, nor the header again.
bool CsvTable::HoldsData() const {
  const auto is_filled = [](const std::string& cell) { return !Trim(cell).empty(); };
  return std::any_of(row_.cells.begin() + 1, row_.cells.end(), is_filled) &&
         (ToLower(Text(0)) != header_.names()[0] || ToLower(Text(1)) != header_.names().at(1));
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
        "line {}: \"{}\" may hold a decimal mark or a thousands separator, and no other cell "
        "shows which; export the table again without digit grouping",
        row_.line, Excerpt(cell));
  }
  return usual ? usual : other;
}

std::optional<int64_t> CsvTable::WholeNumber(Column column) const {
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
  const std::optional<int64_t> thousandths = Times(Number(column, 3), per_unit);
  if (!thousandths) return std::nullopt;
  return *thousandths / 1000;
}

std::optional<int64_t> CsvTable::Nanoseconds(Column column, std::string_view unit) const {
  const std::optional<int> scale = NanosecondScale(unit);
  if (scale) return *scale == 0 ? WholeNumber(column) : Number(column, *scale);
  if (!Number(column)) return std::nullopt;
  Fail("line {}: the time {} has {}", row_.line, Excerpt(Text(column)),
       unit.empty() ? "no unit" : fmt::format("the unknown unit \"{}\"", Excerpt(unit)));
}

std::optional<int64_t> CsvTable::Volume(Column column) const {
  std::optional<int64_t> volume;
  std::string_view rest = Text(column);
  for (bool first = true; true; first = false) {
    const auto* const start = std::ranges::find_if(rest, IsDigit);
    const auto* const end = std::find_if_not(start, rest.end(), IsDigit);
    if (start == end) return volume;
    volume = Times(first ? 1 : volume, ParseInteger({start, end}));
    rest = {end, rest.end()};
  }
}

}  // namespace penrose::trace
