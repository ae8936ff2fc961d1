#include "trace/importers/csv/csv_number.h"

#include <algorithm>

#include "common/base/text.h"
#include "trace/importers/common/decimal.h"

namespace penrose::trace {

std::string WithoutSpacers(std::string_view cell) {
  std::string text(cell);
  for (const std::string_view spacer : {" ", "'", "\u00a0", "\u202f", "\u2019"}) {
    for (size_t at = text.find(spacer); at != kNowhere; at = text.find(spacer, at)) {
      text.erase(at, spacer.size());
    }
  }
  return text;
}

std::optional<int64_t> ParseWithMark(std::string text, char mark, int scale) {
  const char grouper = OtherMark(mark);
  const size_t first = text.find(grouper);
  if (first != kNowhere) {
    const size_t lead = text.starts_with('-') ? 1 : 0;
    const size_t end = std::min(text.find(mark), text.size());
    if (first == lead || first > lead + 3 || first > end || text[lead] == '0') return std::nullopt;
    if ((end - first) % 4 != 0 || text.find(grouper, end) != kNowhere) return std::nullopt;
    for (size_t i = first; i < end; ++i) {
      if ((text[i] == grouper) != ((i - first) % 4 == 0)) return std::nullopt;
    }
    std::erase(text, grouper);
  }
  std::ranges::replace(text, ',', '.');
  return ParseDecimal(text, scale);
}

int VoteOnMark(std::string_view cell) {
  if (cell.size() > 40 || cell.find_first_of(".,") == kNowhere) return 0;
  const std::string text = WithoutSpacers(cell);
  return static_cast<int>(ParseWithMark(text, '.', 0).has_value()) -
         static_cast<int>(ParseWithMark(text, ',', 0).has_value());
}

}  // namespace penrose::trace
