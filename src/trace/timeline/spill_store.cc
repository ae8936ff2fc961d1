#include "trace/timeline/spill_store.h"

#include <algorithm>

namespace penrose::timeline {

void StoredBytes::Read(size_t offset, std::span<std::byte> bytes) const {
  if (file_ != nullptr) {
    file_->Read(file_offset_ + static_cast<int64_t>(offset), bytes);
  } else {
    std::ranges::copy(std::span(*in_memory_).subspan(offset, bytes.size()), bytes.data());
  }
}

StoredBytes SpillStore::Store(std::span<const std::byte> bytes) {
  StoredBytes stored;
  stored.size_ = bytes.size();
  std::unique_lock lock(mutex_);
  if (*bytes_in_memory_ + bytes.size() <= unspilled_bytes_) {
    *bytes_in_memory_ += bytes.size();
    lock.unlock();
    stored.in_memory_.reset(new std::vector(bytes.begin(), bytes.end()),
                            [in_memory = bytes_in_memory_](const std::vector<std::byte>* kept) {
                              *in_memory -= kept->size();
                              delete kept;
                            });
    return stored;
  }
  if (free_files_.empty()) free_files_.push_back(std::make_shared<ScratchFile>(folder_));
  const std::shared_ptr<ScratchFile> file = std::move(free_files_.back());
  free_files_.pop_back();
  lock.unlock();
  stored.file_ = file;
  stored.file_offset_ = file->Append(bytes);
  lock.lock();
  free_files_.push_back(file);
  return stored;
}

}  // namespace penrose::timeline
