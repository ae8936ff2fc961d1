#pragma once

#include <algorithm>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <span>
#include <vector>

#include "trace/timeline/record.h"

namespace penrose::timeline {

// Sorts by one member, and ties into the records' total order. Traces are mostly a few sorted
// stretches, one for each table or process, and merging those is much faster than sorting.
template <int64_t Record::* Key>
void SortBy(std::span<Record> records) {
  constexpr size_t kMostStretches = 32;
  const auto by_key = [](const Record& a, const Record& b) { return a.*Key < b.*Key; };
  std::vector<std::span<Record>::iterator> borders = {records.begin()};
  while (borders.back() != records.end() && borders.size() <= kMostStretches)
    borders.push_back(std::is_sorted_until(borders.back(), records.end(), by_key));
  if (borders.back() != records.end()) {
    boost::sort::pdqsort_branchless(records.begin(), records.end(), by_key);
  } else {
    const size_t stretches = borders.size() - 1;
    for (size_t width = 1; width < stretches; width *= 2) {
      for (size_t i = 0; i + width < stretches; i += 2 * width) {
        // What is in place already stays out of the merge.
        const auto middle = borders[i + width];
        const auto end = std::lower_bound(middle, borders[std::min(i + (2 * width), stretches)],
                                          *(middle - 1), by_key);
        std::inplace_merge(std::upper_bound(borders[i], middle, *middle, by_key), middle, end,
                           by_key);
      }
    }
  }
  const auto is_tie = [](const Record& a, const Record& b) { return a.*Key == b.*Key; };
  for (auto tie = records.begin();
       (tie = std::adjacent_find(tie, records.end(), is_tie)) != records.end();) {
    const auto end =
        std::find_if(tie, records.end(), [&](const Record& other) { return !is_tie(*tie, other); });
    std::sort(std::exchange(tie, end), end);
  }
}

inline void SortRecords(std::span<Record> records) { SortBy<&Record::start_ns>(records); }

}  // namespace penrose::timeline
