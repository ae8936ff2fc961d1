#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Nothing here depends on the locale.
namespace penrose {

// What a search in text returns if it finds nothing.
constexpr size_t kNowhere = std::string_view::npos;

constexpr bool IsDigit(char c) { return c >= '0' && c <= '9'; }
constexpr bool IsUpper(char c) { return c >= 'A' && c <= 'Z'; }
constexpr bool IsLetter(char c) { return IsUpper(c) || (c >= 'a' && c <= 'z'); }
constexpr bool IsSpace(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }

inline bool Contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

constexpr std::string_view Trim(std::string_view text) {
  while (!text.empty() && IsSpace(text.front())) text.remove_prefix(1);
  while (!text.empty() && IsSpace(text.back())) text.remove_suffix(1);
  return text;
}

constexpr char ToLower(char c) { return IsUpper(c) ? static_cast<char>(c - 'A' + 'a') : c; }
inline bool EqualsIgnoringCase(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, [](char x, char y) { return ToLower(x) == ToLower(y); });
}
std::string ToLower(std::string_view text);
// "between kernels" for "between_kernels".
std::string Spaced(std::string_view key);
std::string_view WithoutByteOrderMark(std::string_view text);

// Empty unless all of `text` is a decimal integer.
std::optional<int64_t> ParseInteger(std::string_view text);

// Empty unless all of `text` is a finite decimal number.
std::optional<double> ParseNumber(std::string_view text);

// "90s", "5m", "2h", "1d" or a plain number, as seconds.
std::optional<int64_t> ParseSeconds(std::string_view text);

// The other way, in the largest unit that divides it.
std::string FormatPeriod(int64_t seconds);

// Replaces each byte that is not part of well-formed UTF-8 with U+FFFD.
std::string ToValidUtf8(std::string_view text);

// Valid UTF-8 with control characters replaced, so that it cannot steer a terminal or forge a
// line in a log.
std::string Printable(std::string_view text);

// Fails unless it is 1 to 200 bytes of printable text, with no space at its ends. `owner` is such
// as "an application".
void RequireName(std::string_view owner, std::string_view name);

// Printable, and cut to about `size` bytes.
std::string Excerpt(std::string_view text, size_t size = 60);

// Three significant digits and a unit: "1.25 ms".
std::string FormatNanoseconds(double nanoseconds);

// "19.3 MB".
std::string FormatBytes(double bytes);

// "12.5%" for 0.125.
std::string FormatShare(double share);

// Quoted if a shell would otherwise change it.
std::string ShellWord(std::string_view text);

// Always quoted, since some spreadsheets split at semicolons too, and never taken for a formula.
std::string CsvCell(std::string_view text);

// "1 report", "2 reports".
std::string Count(int64_t count, std::string_view noun);

}  // namespace penrose
