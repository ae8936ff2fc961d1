#include "tee/pair.h"

#include "common/base/text.h"

namespace penrose::tee {
namespace {

struct Candidate {
  auto key() const { return std::pair(work, name_or_size); }

  Work work = Work::kKernel;
  size_t name_or_size = 0;
  Original original;
};

// Those of one key stay in the order of time.
timeline::Sorted<Candidate, &Candidate::key> CandidatesOf(const Operations& operations) {
  timeline::Sorter<Candidate, &Candidate::key> sorter;
  int64_t position = -1;
  for (const Operation& operation : operations) {
    ++position;
    if (operation.work == Work::kMigration) continue;
    // Nsight Systems' tables round sizes to a kilobyte.
    sorter.Add({operation.work,
                operation.is_kernel() ? operation.name : (operation.bytes + 500) / 1000,
                {.position = position,
                 .gap_ns = operation.gap_ns,
                 .duration_ns = operation.duration_ns(),
                 .is_managed = operation.is_managed}});
  }
  return sorter.Finish();
}

}  // namespace

Pair::Pair(Workload off, Workload on)
    : off_(std::move(off)), on_(std::move(on)), originals_(on_.devices.size()) {
  const auto store = std::make_shared<timeline::SpillStore>();
  for (size_t device = 0; device < std::min(off_.devices.size(), on_.devices.size()); ++device) {
    timeline::Sorter<Original, &Original::position_of_match> matches(store);
    const auto ordinary = CandidatesOf(off_.devices[device]);
    auto next = ordinary.begin();
    for (const Candidate& secure : CandidatesOf(on_.devices[device])) {
      while (!next.at_end() && next->key() < secure.key()) ++next;
      if (next.at_end() || next->key() != secure.key()) continue;
      Original original = next->original;
      original.position_of_match = secure.original.position;
      matches.Add(original);
      ++matched_;
      ++next;
    }
    originals_[device] = matches.Finish();
  }
}

void Pair::VisitMatches(size_t device,
                        const std::function<void(const Operation&, const Original*)>& visit) const {
  auto original = originals_[device].begin();
  int64_t position = 0;
  for (const Operation& operation : on_.devices[device]) {
    const bool is_matched = !original.at_end() && original->position_of_match == position;
    visit(operation, is_matched ? &*original : nullptr);
    if (is_matched) ++original;
    ++position;
  }
}

std::vector<std::string> Pair::Warnings() const {
  std::vector<std::string> warnings = off_.warnings;
  warnings.insert(warnings.end(), on_.warnings.begin(), on_.warnings.end());
  const auto warn = [&](std::string_view text) {
    warnings.push_back(fmt::format("{} and {}: {}", off_.file, on_.file, text));
  };
  if (only_off() > 0 || only_on() > 0) {
    warn(
        fmt::format("the work differs, so not all of the difference is confidential mode's: only "
                    "the first has {}, and only the second {}",
                    Count(only_off(), "operation"), only_on()));
  }
  if (off_.gpu != on_.gpu && !off_.gpu.empty() && !on_.gpu.empty())
    warn(fmt::format("the GPUs differ: {} and {}", off_.gpu, on_.gpu));
  if (off_.is_confidential || (off_.counts.managed > 0 && on_.counts.managed == 0))
    warn("the first looks like the run in confidential mode; the order is OFF ON");
  return warnings;
}

}  // namespace penrose::tee
