#include "analyze/spool.h"

#include "analyze/sorting.h"

namespace penrose::analyze {

bool Run::MayReach(const Window& window) const {
  return blocks_[0].first_start_ns < window.to_ns && last_end_ns_ >= window.from_ns;
}

void Run::Load(const Window& window, std::vector<Record>& records) const {
  const auto starting_before = [&](int64_t time) -> size_t {
    return std::ranges::lower_bound(blocks_, time, {}, &Block::first_start_ns) - blocks_.begin();
  };
  const size_t first = std::max<size_t>(starting_before(window.from_ns), 1) - 1;
  for (size_t block = 0; kind_ == Record::kRange && block < first; ++block) {
    if (blocks_[block].last_end_ns > window.from_ns) LoadBlocks(block, block + 1, window, records);
  }
  LoadBlocks(first, starting_before(window.to_ns), window, records);
}

void Run::LoadBlocks(size_t first, size_t end, const Window& window,
                     std::vector<Record>& records) const {
  // In steps that stay in the processor's cache.
  std::array<Record, 8 * kBlockRecords> buffer;  // NOLINT(*-member-init): read into below.
  const size_t stop = std::min(end * kBlockRecords, size_);
  for (size_t at = first * kBlockRecords; at < stop; at += buffer.size()) {
    const std::span<Record> part(buffer.data(), std::min(buffer.size(), stop - at));
    if (file_ != nullptr) {
      file_->Read(offset_ + static_cast<int64_t>(at * sizeof(Record)),
                  std::as_writable_bytes(part));
    } else {
      std::ranges::copy(std::span(in_memory_).subspan(at, part.size()), part.begin());
    }
    for (Record record : part) {
      const bool reaches_in = kind_ == Record::kRange && record.end_ns > window.from_ns;
      if (record.start_ns >= window.to_ns || (record.start_ns < window.from_ns && !reaches_in))
        continue;
      if (renumbering_ != nullptr) {
        record.lane = renumbering_->lanes[record.lane];
        if (kind_ == Record::kWork) record.subject = renumbering_->groups[record.subject];
        if (kind_ == Record::kRange) record.subject = renumbering_->labels[record.subject];
      }
      records.push_back(record);
    }
  }
}

Run Spool::Store(int64_t source, Record::Kind kind, std::span<Record> records,
                 const Renumbering* renumbering) {
  SortRecords(records);
  Run run;
  run.source_ = source;
  run.kind_ = kind;
  run.size_ = records.size();
  run.renumbering_ = renumbering;
  run.blocks_.reserve((records.size() / Run::kBlockRecords) + 1);
  for (size_t at = 0; at < records.size(); at += Run::kBlockRecords) {
    const auto block = records.subspan(at, std::min(Run::kBlockRecords, records.size() - at));
    run.blocks_.push_back({block[0].start_ns, std::ranges::max(block, {}, &Record::end_ns).end_ns});
    run.last_end_ns_ = std::max(run.last_end_ns_, run.blocks_.back().last_end_ns);
  }

  std::unique_lock lock(mutex_);
  bytes_ += records.size_bytes();
  if (bytes_ <= options_.unspilled_bytes) {
    lock.unlock();
    run.in_memory_.assign(records.begin(), records.end());
    return run;
  }
  if (free_files_.empty()) free_files_.push_back(&files_.emplace_back(options_.scratch));
  ScratchFile* file = free_files_.back();
  free_files_.pop_back();
  lock.unlock();
  run.file_ = file;
  run.offset_ = file->Append(std::as_bytes(records));
  lock.lock();
  free_files_.push_back(file);
  return run;
}

void Spool::Keep(Run run) {
  const std::scoped_lock lock(mutex_);
  runs_.push_back(std::move(run));
}

void Spool::Load(int64_t source, Record::Kind kind, const Window& window,
                 std::vector<Record>& records) const {
  std::vector<const Run*> chosen;
  for (const Run& run : runs_) {
    if (run.source() == source && run.kind() == kind && run.MayReach(window))
      chosen.push_back(&run);
  }
  // Then the runs of a sorted file need no more sorting.
  std::ranges::sort(chosen, {}, [](const Run* run) { return run->blocks()[0].first_start_ns; });
  records.clear();
  for (const Run* run : chosen) run->Load(window, records);
}

}  // namespace penrose::analyze
