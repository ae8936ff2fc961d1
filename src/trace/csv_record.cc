#include "trace/csv_record.h"

#include "base/error.h"
#include "base/text.h"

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

void CsvRecord::Parse(std::string_view text, char delimiter) {
  cells.clear();
  unescaped.clear();
  size = text.size();
  ends_with_line_break = has_open_quote = false;
  for (size_t at = 0; at <= text.size(); ++at) {
    if (cells.size() == kMaxColumns) Fail("a row has more than {} cells", kMaxColumns);
    while (at < text.size() && text[at] == ' ') ++at;
    std::string_view quoted;
    bool has_doubled = false;
    if (at < text.size() && text[at] == '"') {
      const size_t quote = ClosingQuote(text, at + 1, has_doubled);
      has_open_quote = quote == kNowhere;
      if (has_open_quote) {
        cells.emplace_back();
        return;
      }
      quoted = text.substr(at + 1, quote - at - 1);
      at = quote + 1;
    }
    const size_t start = std::exchange(at, EndOfCell(text, at, delimiter));
    const std::string_view plain = text.substr(start, at - start);
    if (has_doubled || (!quoted.empty() && !plain.empty())) {
      cells.emplace_back(unescaped.emplace_back(Undouble(quoted).append(plain)));
    } else {
      cells.push_back(quoted.empty() ? plain : quoted);
    }
    if (at < text.size() && text[at] != delimiter) {
      size = at + (text.substr(at).starts_with("\r\n") ? 2 : 1);
      ends_with_line_break = true;
      return;
    }
  }
}

}  // namespace penrose::trace
