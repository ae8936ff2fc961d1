#pragma once

#include "analyze/baseline.h"
#include "analyze/slices.h"

namespace penrose::analyze {

// What a slice needs to know of the rest of the trace, so that slices can be swept in any order.
class Survey {
 public:
  // Each rank goes once through its own runs, before any are delivered to others.
  Survey(const Model& model, const timeline::Spool& spool, std::span<const Slice> slices,
         size_t threads, Team& team);

  const std::vector<Baseline>& baselines() const { return baselines_; }
  // By process and time. Those of one process do not overlap.
  const std::vector<Step>& steps() const { return steps_; }

  // Of the work that started before the slice, at least the last to end on each stream of each
  // activity and direction.
  std::vector<Record> WorkBefore(size_t slice) const;
  // By device, the first start of a transfer after the slice.
  std::map<uint32_t, int64_t> TransfersAfter(size_t slice) const;

 private:
  struct LastToEnd {
    void Merge(const LastToEnd& other) { timeline::KeepLastToEnd(record, other.record); }
    Record record{.end_ns = INT64_MIN};
  };
  struct SliceEdges {
    void Merge(const SliceEdges& other);
    template <typename Archive>
    void serialize(Archive& archive) {
      archive(last_work, transfer_starts);
    }

    // By lane, activity and direction.
    std::map<size_t, LastToEnd> last_work;
    // By device.
    std::map<uint32_t, Extent> transfer_starts;
  };
  struct Notes {
    void Merge(const Notes& other);
    template <typename Archive>
    void serialize(Archive& archive) {
      archive(duration_counts, edges, step_ranges);
    }

    DurationCounts duration_counts;
    std::map<size_t, SliceEdges> edges;
    std::vector<Record> step_ranges;
  };

  Notes NoteWork(int64_t source, std::span<const Record> records) const;

  const Model* model_;
  std::span<const Slice> slices_;
  std::vector<Baseline> baselines_;
  std::vector<Step> steps_;
  std::map<size_t, SliceEdges> edges_;
};

}  // namespace penrose::analyze
