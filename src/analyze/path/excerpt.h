#pragma once

#include <functional>

#include "analyze/model.h"
#include "analyze/slices.h"

namespace penrose::analyze {

// All that one process did in a stretch of time.
struct ProcessExcerpt {
  struct Work {
    Record record;
    std::optional<timeline::Launch> launch;
    // Its operator's.
    uint32_t scope;
  };
  void Merge(const ProcessExcerpt& other);
  size_t size() const { return works.size() + scopes.size() + ranges.size(); }
  template <typename Archive>
  void serialize(Archive& archive) {
    archive(works, scopes, ranges);
  }

  // Each is sorted.
  std::vector<Work> works;
  std::vector<Record> scopes;
  std::vector<Record> ranges;
};

// An excerpt is held in memory, so it should have no more records than this.
constexpr int64_t kMostExcerptRecords = 300'000;

// The size of an excerpt, if the process were equally busy throughout.
double EstimateRecords(const Model::Process& process, Extent time);

// Empty if the time holds too many records.
using LoadExcerpt = std::function<std::optional<ProcessExcerpt>(uint32_t process, Extent time)>;

// Runs `work` at the root, while the other ranks send it what it loads of their shares.
void WithExcerpts(const Model& model, const timeline::Spool& spool, std::span<const Slice> slices,
                  size_t threads, Team& team, const std::function<void(const LoadExcerpt&)>& work);

}  // namespace penrose::analyze
