#pragma once

#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>

namespace penrose::net {

// Counts what a server has under way, up to a limit. Thread-safe.
class Occupancy {
 public:
  struct Leave {
    void operator()(Occupancy* occupancy) const {
      const std::scoped_lock lock(occupancy->mutex_);
      if (--occupancy->count_ == 0) occupancy->emptied_.notify_all();
    }
  };
  // Counts for as long as it lasts.
  using Place = std::unique_ptr<Occupancy, Leave>;

  explicit Occupancy(int64_t limit = INT64_MAX) : limit_(limit) {}

  // Null at the limit.
  Place Enter() {
    const std::scoped_lock lock(mutex_);
    if (count_ >= limit_) return nullptr;
    ++count_;
    return Place(this);
  }

  int64_t count() {
    const std::scoped_lock lock(mutex_);
    return count_;
  }

  // False if it is still not empty.
  bool AwaitEmpty(std::chrono::seconds patience) {
    std::unique_lock lock(mutex_);
    return emptied_.wait_for(lock, patience, [this] { return count_ == 0; });
  }

 private:
  const int64_t limit_;
  std::mutex mutex_;
  std::condition_variable emptied_;
  int64_t count_ = 0;
};

}  // namespace penrose::net
