#pragma once

#include <algorithm>
#include <functional>
#include <iterator>
#include <utility>

#include "trace/timeline/spill_store.h"

// An external merge sort, for going through any number of events in order in bounded memory:
//
//   Sorter<Event, &Event::start_ns> sorter;
//   for (const Event& event : events_in_any_order) sorter.Add(event);
//   for (const Event& event : sorter.Finish()) ...
//
// `Key` is a member or a member function of `Item`. Items with equal keys keep their order.
namespace penrose::timeline {

// The result of a Sorter. It can be read any number of times, also by several cursors at once.
template <typename Item, auto Key>
class Sorted {
  static_assert(std::is_trivially_copyable_v<Item>, "items are stored as their bytes");

 public:
  // Merges the runs as it goes. An item is valid until the cursor moves.
  class Cursor {
   public:
    explicit Cursor(const std::vector<StoredBytes>& runs)
        : buffer_items_(std::clamp(kAllBuffersBytes / std::max<size_t>(runs.size(), 1),
                                   kLeastBufferBytes, kMostBufferBytes) /
                        sizeof(Item)) {
      // A run gets a full buffer only once it is reached, so input that was nearly in order needs
      // few at a time.
      for (const StoredBytes& run : runs) {
        waiting_.push_back({&run});
        waiting_.back().Refill(runs.size() == 1 ? buffer_items_ : 1);
      }
      std::ranges::make_heap(waiting_, ComesLater);
      TakeNextRun();
    }

    const Item& operator*() const { return current_.item(); }
    const Item* operator->() const { return &current_.item(); }
    bool at_end() const { return current_.buffer.empty(); }
    bool operator==(std::default_sentinel_t) const { return at_end(); }

    Cursor& operator++() {
      if (++current_.place == current_.buffer.size()) current_.Refill(buffer_items_);
      if (at_end()) {
        TakeNextRun();
      } else if (!waiting_.empty() && ComesLater(current_, waiting_.front())) {
        std::ranges::pop_heap(waiting_, ComesLater);
        std::swap(current_, waiting_.back());
        std::ranges::push_heap(waiting_, ComesLater);
      }
      return *this;
    }

   private:
    static constexpr size_t kAllBuffersBytes = size_t{16} << 20;
    static constexpr size_t kLeastBufferBytes = size_t{4} << 10;
    static constexpr size_t kMostBufferBytes = size_t{128} << 10;

    struct RunReader {
      const Item& item() const { return buffer[place]; }
      // Leaves the buffer empty at the run's end.
      void Refill(size_t most_items) {
        buffer.resize(std::min(most_items, (run->size() - bytes_read) / sizeof(Item)));
        run->Read(bytes_read, std::as_writable_bytes(std::span(buffer)));
        bytes_read += buffer.size() * sizeof(Item);
        place = 0;
      }

      const StoredBytes* run = nullptr;
      size_t bytes_read = 0;
      std::vector<Item> buffer;
      size_t place = 0;
    };

    static bool ComesLater(const RunReader& a, const RunReader& b) {
      const auto order = std::invoke(Key, a.item()) <=> std::invoke(Key, b.item());
      return order != 0 ? order > 0 : a.run > b.run;
    }

    void TakeNextRun() {
      if (waiting_.empty()) return;
      std::ranges::pop_heap(waiting_, ComesLater);
      current_ = std::move(waiting_.back());
      waiting_.pop_back();
    }

    size_t buffer_items_;
    RunReader current_;
    // A heap, with the earliest on top.
    std::vector<RunReader> waiting_;
  };

  Sorted() = default;
  // Each run is sorted, and not empty.
  explicit Sorted(std::vector<StoredBytes> runs) : runs_(std::move(runs)) {}

  Cursor begin() const { return Cursor(runs_); }
  std::default_sentinel_t end() const { return {}; }

  // Takes the other's items too. Among equal keys they come after these.
  void Merge(Sorted other) { std::ranges::move(other.runs_, std::back_inserter(runs_)); }

 private:
  std::vector<StoredBytes> runs_;
};

template <typename Item, auto Key>
class Sorter {
 public:
  static constexpr size_t kDefaultRunItems = (size_t{4} << 20) / sizeof(Item);

  // Sorters that share a store share its budget of memory.
  explicit Sorter(std::shared_ptr<SpillStore> store = std::make_shared<SpillStore>(),
                  size_t run_items = kDefaultRunItems)
      : store_(std::move(store)), run_items_(run_items) {}

  void Add(const Item& item) {
    items_.push_back(item);
    if (items_.size() == run_items_) StoreRun();
  }

  // Hands what it holds to the store. For a user that has many sorters at once.
  void Flush() {
    if (!items_.empty()) StoreRun();
    items_.shrink_to_fit();
  }

  // Leaves the sorter empty.
  Sorted<Item, Key> Finish() {
    Flush();
    return Sorted<Item, Key>(std::exchange(runs_, {}));
  }

 private:
  void StoreRun() {
    const auto comes_first = [](const Item& a, const Item& b) {
      return std::invoke(Key, a) < std::invoke(Key, b);
    };
    if (!std::ranges::is_sorted(items_, comes_first)) std::ranges::stable_sort(items_, comes_first);
    runs_.push_back(store_->Store(std::as_bytes(std::span(items_))));
    items_.clear();
  }

  std::shared_ptr<SpillStore> store_;
  size_t run_items_;
  std::vector<Item> items_;
  std::vector<StoredBytes> runs_;
};

}  // namespace penrose::timeline
