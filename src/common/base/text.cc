#include "common/base/text.h"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cmath>

#include "common/base/error.h"

namespace penrose {
namespace {

constexpr std::string_view kReplacement = "\xEF\xBF\xBD";

// The length of the well-formed character at the front (Unicode, table 3-7), or 0.
size_t CharacterLength(std::string_view text) {
  const auto byte = [&](size_t i) { return i < text.size() ? static_cast<uint8_t>(text[i]) : 0; };
  const int lead = byte(0);
  if (lead < 0x80) return 1;
  if (lead < 0xC2 || lead > 0xF4) return 0;
  if ((lead == 0xE0 && byte(1) < 0xA0) || (lead == 0xED && byte(1) > 0x9F) ||
      (lead == 0xF0 && byte(1) < 0x90) || (lead == 0xF4 && byte(1) > 0x8F)) {
    return 0;
  }
  const size_t length = 2 + static_cast<size_t>(lead >= 0xE0) + static_cast<size_t>(lead >= 0xF0);
  for (size_t i = 1; i < length; ++i) {
    if ((byte(i) & 0xC0) != 0x80) return 0;
  }
  return length;
}

bool IsControl(std::string_view character) {
  const auto lead = static_cast<uint8_t>(character[0]);
  return lead < 0x20 || lead == 0x7F || (lead == 0xC2 && static_cast<uint8_t>(character[1]) < 0xA0);
}

std::string ReplaceInvalid(std::string_view text, bool keep_controls) {
  std::string valid;
  valid.reserve(text.size());
  while (!text.empty()) {
    const std::string_view character = text.substr(0, CharacterLength(text));
    const bool keep = !character.empty() && (keep_controls || !IsControl(character));
    valid += keep ? character : kReplacement;
    text.remove_prefix(character.empty() ? 1 : character.size());
  }
  return valid;
}

}  // namespace

std::string ToLower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = ToLower(c);
  return lower;
}

std::string_view WithoutByteOrderMark(std::string_view text) {
  return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
}

std::optional<int64_t> ParseInteger(std::string_view text) {
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

std::optional<double> ParseNumber(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end() || !std::isfinite(value)) return std::nullopt;
  return value;
}

std::optional<int64_t> ParseSeconds(std::string_view text) {
  constexpr std::array<int64_t, 4> kSeconds = {1, 60, 3600, 86400};
  const size_t unit = text.empty() ? kNowhere : std::string_view("smhd").find(text.back());
  if (unit != kNowhere) text.remove_suffix(1);
  const std::optional<int64_t> count = ParseInteger(text);
  if (!count || *count < 0 || *count > INT32_MAX) return std::nullopt;
  return *count * (unit == kNowhere ? 1 : kSeconds.at(unit));
}

std::string ToValidUtf8(std::string_view text) { return ReplaceInvalid(text, true); }

std::string Printable(std::string_view text) { return ReplaceInvalid(text, false); }

void RequireName(std::string_view owner, std::string_view name) {
  constexpr size_t kMaxBytes = 200;
  if (name.empty() || name.size() > kMaxBytes || Printable(name) != name || Trim(name) != name)
    Fail("{}'s name must be 1 to {} bytes of printable text, with no space at its ends", owner,
         kMaxBytes);
}

std::string Spaced(std::string_view key) {
  std::string words(key);
  std::ranges::replace(words, '_', ' ');
  return words;
}

std::string Excerpt(std::string_view text, size_t size) {
  if (text.size() <= size) return Printable(text);
  while (size > 0 && (static_cast<uint8_t>(text[size]) & 0xC0) == 0x80) --size;
  return Printable(text.substr(0, size)) + "...";
}

std::string FormatNanoseconds(double nanoseconds) {
  for (const std::string_view unit : {"ns", "us", "ms", "s"}) {
    if (std::abs(nanoseconds) < 999.5) return fmt::format("{:.3g} {}", nanoseconds, unit);
    if (unit != "s") nanoseconds /= 1000;
  }
  return fmt::format("{:.0f} s", nanoseconds);
}

std::string FormatBytes(double bytes) {
  for (const std::string_view unit : {"B", "kB", "MB", "GB"}) {
    if (bytes < 999.5) return fmt::format("{:.3g} {}", bytes, unit);
    bytes /= 1000;
  }
  return fmt::format("{:.3g} TB", bytes);
}

std::string FormatPeriod(int64_t seconds) {
  for (const auto& [unit, length] :
       {std::pair('d', 86400), std::pair('h', 3600), std::pair('m', 60)}) {
    if (seconds % length == 0) return fmt::format("{}{}", seconds / length, unit);
  }
  return fmt::format("{}s", seconds);
}

std::string FormatShare(double share) { return fmt::format("{:.1f}%", 100 * share); }

std::string ShellWord(std::string_view text) {
  const auto is_safe = [](char c) {
    return IsLetter(c) || IsDigit(c) || Contains("_./+-", {&c, 1});
  };
  if (!text.empty() && std::ranges::all_of(text, is_safe)) return std::string(text);
  std::string word = "'";
  for (const char& c : text) word += c == '\'' ? "'\\''" : std::string_view(&c, 1);
  return word + "'";
}

std::string CsvCell(std::string_view text) {
  std::string cell = !text.empty() && Contains("=+-@\t\r", text.substr(0, 1)) ? "\"'" : "\"";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell + '"';
}

std::string Count(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace penrose
