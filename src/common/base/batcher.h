#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace penrose {

// Hands items to `work` on a thread of its own: each time all that came during the call before, up
// to a limit. No item waits for company. Destruction finishes those that are queued. Thread-safe.
template <typename Item>
class Batcher {
 public:
  // `work` must not throw.
  Batcher(size_t max_batch, std::function<void(std::vector<Item>&)> work)
      : max_batch_(max_batch), work_(std::move(work)) {}

  void Add(Item item) {
    {
      const std::scoped_lock lock(mutex_);
      queue_.push_back(std::move(item));
    }
    arrived_.notify_one();
  }

 private:
  std::vector<Item> Take(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    arrived_.wait(lock, stop, [this] { return !queue_.empty(); });
    std::vector<Item> batch;
    for (; !queue_.empty() && batch.size() < max_batch_; queue_.pop_front())
      batch.push_back(std::move(queue_.front()));
    return batch;
  }

  const size_t max_batch_;
  const std::function<void(std::vector<Item>&)> work_;
  std::mutex mutex_;
  std::condition_variable_any arrived_;
  std::deque<Item> queue_;
  std::jthread thread_{[this](const std::stop_token& stop) {
    for (std::vector<Item> batch = Take(stop); !batch.empty(); batch = Take(stop)) work_(batch);
  }};
};

}  // namespace penrose
