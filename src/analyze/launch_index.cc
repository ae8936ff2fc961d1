#include "analyze/launch_index.h"

#include <numeric>

#include "analyze/sorting.h"

namespace penrose::analyze {
namespace {

constexpr size_t kNearby = 8;

}  // namespace

LaunchIndex::LaunchIndex(const Model& model, std::vector<Record>& launches)
    : model_(&model), calls_(model.processes.size()), places_(model.lanes.size()) {
  std::vector<size_t> ends(model.processes.size() + 1);
  for (const Record& launch : launches) ++ends[model.lanes[launch.lane].process + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  static thread_local std::vector<Record> unsorted;
  unsorted.swap(launches);
  launches.resize(unsorted.size());
  for (const Record& launch : unsorted) launches[ends[model.lanes[launch.lane].process]++] = launch;
  for (size_t process = 0; process < calls_.size(); ++process) {
    const size_t first = process == 0 ? 0 : ends[process - 1];
    const std::span<Record> own = std::span(launches).subspan(first, ends[process] - first);
    SortBy<&Record::correlation>(own);
    calls_[process] = own;
  }
}

const Record* LaunchIndex::Find(const Record& work) {
  const std::span<const Record> calls = calls_[model_->lanes[work.lane].process];
  const auto comes_first = [&](const Record& call) {
    return call.correlation != work.correlation ? call.correlation < work.correlation
                                                : call.start_ns <= work.start_ns;
  };
  size_t& place = places_[work.lane];
  const size_t far = std::min(place + kNearby, calls.size());
  const bool is_near = (place == 0 || comes_first(calls[place - 1])) &&
                       (far == calls.size() || !comes_first(calls[far]));
  if (is_near) {
    while (place < far && comes_first(calls[place])) ++place;
  } else {
    place = std::ranges::partition_point(calls, comes_first) - calls.begin();
  }
  if (place > 0 && calls[place - 1].correlation == work.correlation) return &calls[place - 1];
  return place < calls.size() && calls[place].correlation == work.correlation ? &calls[place]
                                                                              : nullptr;
}

}  // namespace penrose::analyze
