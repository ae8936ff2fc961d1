#include "tee/samples.h"

#include "tee/split.h"

namespace penrose::tee {

PairSamples::PairSamples(std::span<const Pair> pairs) {
  for (size_t i = 0; i < pairs.size(); ++i) {
    const size_t devices = std::min(pairs[i].off().devices.size(), pairs[i].on().devices.size());
    for (size_t device = 0; device < devices; ++device) AddDevice(pairs[i], i, device);
  }
}

void PairSamples::AddDevice(const Pair& pair, size_t number, size_t device) {
  const size_t first = operations_.size();
  for (const Operation& operation : pair.off().devices[device]) operations_.push_back(operation);
  const Operation* last_matched = nullptr;
  pair.VisitMatches(device, [&](const Operation& on, const Original* original) {
    const Operation* before = std::exchange(last_matched, nullptr);
    if (original == nullptr) return;
    const size_t at = first + original->position;
    const Operation& off = operations_[at];
    const bool has_gap = at > first && before == &operations_[at - 1] && off.gap_ns <= kLongGapNs &&
                         off.issue.has_own_launch;
    const bool waited_for_host = !off.issue.is_queued && off.issue.ready_ns == off.start_ns;
    samples_.push_back({number, &off, &operations_.emplace_back(on), has_gap ? before : nullptr,
                        static_cast<double>(on.gap_ns - off.gap_ns),
                        has_gap && off.gap_ns > 0 && waited_for_host});
    last_matched = &off;
  });
}

}  // namespace penrose::tee
