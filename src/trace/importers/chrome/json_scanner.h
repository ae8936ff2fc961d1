#pragma once

#include <string>
#include <string_view>

// Finds where a JSON value ends, in text that profilers have written carelessly. A parser cannot:
// it needs the whole value first, and stops at the first fault.
//
// Valid JSON is always scanned exactly. Beyond that, it accepts raw quotes, backslashes, control
// characters and invalid UTF-8 in strings; bare words (N/A, inf); decimal commas in an object's
// values; and trailing commas.
namespace penrose::trace {

constexpr size_t kMaxJsonDepth = 256;

struct JsonExtent {
  enum Status : uint8_t { kComplete, kNeedsMoreText, kDamaged };
  Status status = kDamaged;
  // The value's length, if it is complete.
  size_t size = 0;
};

// `text` starts with the value; `is_all` says that no more text will follow. Fails on nesting past
// kMaxJsonDepth.
JsonExtent ScanJsonValue(std::string_view text, bool is_all);

// Rewrites a value that ScanJsonValue() found complete as valid JSON. Bare words become null.
std::string RepairJsonValue(std::string_view value);

}  // namespace penrose::trace
