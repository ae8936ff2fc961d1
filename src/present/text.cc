#include "present/text.h"

#include <fmt/core.h>

#include "common/base/text.h"

namespace penrose::present {
namespace {

constexpr size_t kLineWidth = 100;

// In UTF-8 characters.
size_t Width(std::string_view text) {
  return std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; });
}

// Lines after the first are indented by the length of `bullet`.
std::string Wrapped(std::string_view bullet, std::string_view sentence) {
  const std::string printable = Printable(sentence);
  const size_t width = kLineWidth - bullet.size();
  std::string text(bullet);
  std::string_view rest = printable;
  while (rest.size() > width) {
    size_t space = rest.rfind(' ', width);
    // Keep a number on the same line as its unit.
    if (space != kNowhere && space > 0 && IsDigit(rest[space - 1]))
      space = rest.rfind(' ', space - 1);
    if (space == kNowhere) space = rest.find(' ', width);
    if (space == kNowhere) break;
    text += fmt::format("{}\n{}", rest.substr(0, space), std::string(bullet.size(), ' '));
    rest.remove_prefix(space + 1);
  }
  return text.append(rest) + "\n";
}

}  // namespace

void TextTable::Add(std::vector<std::string> row) {
  for (std::string& cell : row) cell = Printable(cell);
  rows_.push_back(std::move(row));
}

std::string TextTable::ToText() const {
  std::string text;
  std::vector<size_t> widths(alignment_.size());
  for (const auto& row : rows_) {
    for (size_t i = 0; i < row.size(); ++i) widths.at(i) = std::max(widths.at(i), Width(row[i]));
  }
  for (const auto& row : rows_) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - Width(row[i]), ' ');
      line += (alignment_[i] == '>' ? padding + row[i] : row[i] + padding) + "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text += line + '\n';
  }
  return text;
}

std::string Paragraph(std::string_view text) { return Wrapped("", text); }

std::string NumberedList(std::string_view title, const std::vector<std::string>& items) {
  if (items.empty()) return "";
  std::string text = Printable(title) + '\n';
  for (size_t i = 0; i < items.size(); ++i) text += Wrapped(fmt::format("{:2}. ", i + 1), items[i]);
  return text;
}

std::string JoinSections(const std::vector<std::string>& sections) {
  std::string text;
  for (const std::string& section : sections) {
    if (!text.empty() && !section.empty()) text += '\n';
    text += section;
  }
  return text;
}

}  // namespace penrose::present
