#pragma once

#include <deque>
#include <string>
#include <vector>

namespace penrose::trace {

constexpr size_t kMaxColumns = 65536;

// One record of a table (RFC 4180), with any line ending.
struct CsvRecord {
  // Takes the record at the front of `text`. Fails past kMaxColumns.
  void Parse(std::string_view text, char delimiter);

  // They point into `text` or into `unescaped`.
  std::vector<std::string_view> cells;
  // With the line break, if there is one.
  size_t size = 0;
  bool ends_with_line_break = false;
  bool has_open_quote = false;
  // Between a closing quote and the next delimiter.
  bool has_stray_text = false;
  std::deque<std::string> unescaped;

 private:
  // Returns where the cell ends.
  size_t ParseCell(std::string_view text, size_t at, char delimiter);
};

}  // namespace penrose::trace
