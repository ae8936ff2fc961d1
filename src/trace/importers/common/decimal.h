#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace penrose::trace {

// The decimal number in `text` ("-12.5", "1e3") times 10^`scale`, rounded to an integer with
// halves to even. No floating point is involved, so epoch-sized microseconds keep their
// nanoseconds. Empty if `text` is no number or the result does not fit.
std::optional<int64_t> ParseDecimal(std::string_view text, int scale);

// The power of ten that turns a unit of time ("us", "msecond") into nanoseconds.
std::optional<int> NanosecondScale(std::string_view unit);

// The bytes in a unit of size ("MB", "KiB", "Kbyte/block").
std::optional<int64_t> BytesPerUnit(std::string_view unit);

}  // namespace penrose::trace
