#pragma once

#include <cstdint>
#include <optional>
#include <string>

// Numbers as locales write them.
namespace penrose::trace {

constexpr char OtherMark(char mark) { return mark == '.' ? ',' : '.'; }

// Drops the spaces and apostrophes with which some locales group digits.
std::string WithoutSpacers(std::string_view cell);

// As ParseDecimal(), with `mark` as the decimal mark. The other mark may only group digits in
// threes.
std::optional<int64_t> ParseWithMark(std::string text, char mark, int scale);

// 1 if the cell is a number only with a decimal point, -1 if only with a comma, else 0.
int VoteOnMark(std::string_view cell);

}  // namespace penrose::trace
