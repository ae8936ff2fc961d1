#pragma once

#include <string>
#include <string_view>
#include <vector>

// Layout for a terminal. Users' text is made printable here, so it cannot steer the terminal.
namespace penrose::present {

// Cells in columns that line up. For rows that also go out as JSON or CSV, use Table.
class TextTable {
 public:
  // One character for each column: < to align it left, > to align it right.
  explicit TextTable(std::string alignment) : alignment_(std::move(alignment)) {}

  void Add(std::vector<std::string> row);
  std::string ToText() const;

 private:
  std::string alignment_;
  std::vector<std::vector<std::string>> rows_;
};

// Wrapped at 100 columns.
std::string Paragraph(std::string_view text);

// The title, and under it the items, numbered and wrapped. Empty if there are no items.
std::string NumberedList(std::string_view title, const std::vector<std::string>& items);

// Puts a blank line between those that are not empty.
std::string JoinSections(const std::vector<std::string>& sections);

}  // namespace penrose::present
