#pragma once

#include <algorithm>
#include <list>
#include <memory>
#include <mutex>

namespace penrose::dashboard {

// Keeps the values that were used last. Thread-safe.
template <typename Key, typename Value>
class Cache {
 public:
  explicit Cache(size_t capacity) : capacity_(capacity) {}

  // Null if it has none.
  std::shared_ptr<const Value> Find(const Key& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(entries_, key, &Entry::first);
    if (found == entries_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found);
    return found->second;
  }

  std::shared_ptr<const Value> Keep(Key key, Value value) {
    const std::scoped_lock lock(mutex_);
    if (entries_.size() == capacity_) entries_.pop_back();
    return entries_.emplace_front(std::move(key), std::make_shared<Value>(std::move(value))).second;
  }

 private:
  using Entry = std::pair<Key, std::shared_ptr<const Value>>;

  size_t capacity_;
  std::mutex mutex_;
  // The latest first.
  std::list<Entry> entries_;
};

}  // namespace penrose::dashboard
