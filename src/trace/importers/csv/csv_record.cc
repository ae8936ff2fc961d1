#include "trace/importers/csv/csv_record.h"

#include "common/base/error.h"
#include "common/base/text.h"

namespace penrose::trace {
namespace {

// The closing quote of a cell whose content starts at `at`, or kNowhere if it stays open.
size_t ClosingQuote(std::string_view text, size_t at, bool& has_doubled) {
  size_t quote = text.find('"', at);
  while (quote != kNowhere && quote + 1 < text.size() && text[quote + 1] == '"') {
    has_doubled = true;
    quote = text.find('"', quote + 2);
  }
  return quote;
}

std::string Undouble(std::string_view content) {
  std::string cell;
  for (size_t at = 0; at < content.size(); at += content[at] == '"' ? 2 : 1) cell += content[at];
  return cell;
}

size_t EndOfCell(std::string_view text, size_t at, char delimiter) {
  while (at < text.size() && text[at] != delimiter && text[at] != '\n' && text[at] != '\r') ++at;
  return at;
}

}  // namespace

size_t CsvRecord::ParseCell(std::string_view text, size_t at, char delimiter) {
  while (at < text.size() && text[at] == ' ') ++at;
  if (at == text.size() || text[at] != '"') {
    const size_t end = EndOfCell(text, at, delimiter);
    cells.push_back(text.substr(at, end - at));
    return end;
  }
  bool has_doubled = false;
  const size_t quote = ClosingQuote(text, at + 1, has_doubled);
  if (quote == kNowhere) {
    has_open_quote = true;
    cells.emplace_back();
    return text.size();
  }
  const size_t end = EndOfCell(text, quote + 1, delimiter);
  const std::string_view content = text.substr(at + 1, quote - at - 1);
  const std::string_view stray = Trim(text.substr(quote + 1, end - quote - 1));
  has_stray_text = has_stray_text || !stray.empty();
  cells.push_back(has_doubled || !stray.empty()
                      ? unescaped.emplace_back(Undouble(content).append(stray))
                      : content);
  return end;
}

void CsvRecord::Parse(std::string_view text, char delimiter) {
  cells.clear();
  unescaped.clear();
  has_open_quote = has_stray_text = false;
  size_t end = ParseCell(text, 0, delimiter);
  while (end < text.size() && text[end] == delimiter) {
    if (cells.size() == kMaxColumns) Fail("a row has more than {} cells", kMaxColumns);
    end = ParseCell(text, end + 1, delimiter);
  }
  ends_with_line_break = end < text.size();
  size = std::min(text.size(), end + (text.substr(end).starts_with("\r\n") ? 2 : 1));
}

}  // namespace penrose::trace
