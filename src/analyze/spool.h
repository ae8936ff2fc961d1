#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <vector>

#include "analyze/options.h"
#include "analyze/record.h"
#include "analyze/scratch_file.h"

namespace penrose::analyze {

// A shard numbers lanes, groups and labels as it meets them. These turn its numbers into the
// team's, and are filled in once those are known.
struct Renumbering {
  std::vector<uint32_t> lanes;
  std::vector<uint32_t> groups;
  std::vector<uint32_t> labels;
};

// From `from_ns` up to `to_ns`. A range belongs to every window that it overlaps, and any other
// record to the one that it starts in.
struct Window {
  int64_t from_ns = INT64_MIN;
  int64_t to_ns = INT64_MAX;
};

// Records of one kind and source, in the order of their starts, in memory or on disk.
class Run {
 public:
  static constexpr size_t kBlockRecords = 256;
  struct Block {
    int64_t first_start_ns;
    int64_t last_end_ns;
  };

  int64_t source() const { return source_; }
  Record::Kind kind() const { return kind_; }
  size_t size() const { return size_; }
  const std::vector<Block>& blocks() const { return blocks_; }

  // False if it surely has nothing in the window.
  bool MayReach(const Window& window) const;
  // Appends its records in the window, with the team's numbers. Thread-safe.
  void Load(const Window& window, std::vector<Record>& records) const;

 private:
  friend class Spool;
  void LoadBlocks(size_t first, size_t end, const Window& window,
                  std::vector<Record>& records) const;

  int64_t source_ = 0;
  Record::Kind kind_ = Record::kWork;
  size_t size_ = 0;
  std::vector<Block> blocks_;
  int64_t last_end_ns_ = INT64_MIN;
  // Null if the records have the team's numbers already.
  const Renumbering* renumbering_ = nullptr;
  std::vector<Record> in_memory_;
  const ScratchFile* file_ = nullptr;
  int64_t offset_ = 0;
};

// One rank's part of the timeline.
class Spool {
 public:
  explicit Spool(Options options) : options_(std::move(options)) {}

  // Sorts the records, and stores a copy. Thread-safe, as is Keep().
  Run Store(int64_t source, Record::Kind kind, std::span<Record> records,
            const Renumbering* renumbering);
  void Keep(Run run);

  const std::deque<Run>& runs() const { return runs_; }
  // Replaces `records` with those of all runs, in no order.
  void Load(int64_t source, Record::Kind kind, const Window& window,
            std::vector<Record>& records) const;

 private:
  Options options_;
  std::mutex mutex_;
  std::deque<Run> runs_;
  size_t bytes_ = 0;
  // Threads that wrote to one file would wait for each other.
  std::deque<ScratchFile> files_;
  std::vector<ScratchFile*> free_files_;
};

}  // namespace penrose::analyze
