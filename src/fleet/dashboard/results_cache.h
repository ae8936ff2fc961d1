#pragma once

#include <thread>

#include "fleet/dashboard/cache.h"
#include "fleet/dashboard/page.h"
#include "fleet/roles/collector/options.h"

namespace penrose::dashboard {

// Nobody waits for the answer any more.
class Abandoned : public Error {
 public:
  using Error::Error;
};

// One request's view of the collector's store. Reading its results fails with Abandoned once
// `is_abandoned` says so.
struct Snapshot {
  Snapshot(const collector::Options& options, std::function<bool()> abandoned);
  Snapshot(const Snapshot&) = delete;
  Snapshot& operator=(const Snapshot&) = delete;

  void FailIfAbandoned() const;

  std::function<bool()> is_abandoned;
  collector::Store store;
  std::string revision;
  collector::Archive archive;
};

// Pooling a large fleet's results takes seconds and over 100 MB. So answers are kept until the
// results or their names change, the page's usual spans are made ahead, and no more than two
// poolings run at once. Thread-safe.
class ResultsCache {
 public:
  // Each runs one pooling at a time. Downloads have their own, so that they delay no reader.
  enum class Queue : uint8_t { kReaders, kBackground };

  // `options` must outlive it.
  explicit ResultsCache(const collector::Options& options);

  std::shared_ptr<const PageData> PageFor(const Snapshot& snapshot, const Query& query,
                                          Queue queue = Queue::kReaders);
  // The small answer that is kept for `target`, or else that of `make`.
  std::string AnswerFor(const Snapshot& snapshot, const std::string& target,
                        const std::function<std::string()>& make);
  // Runs `work` in its turn.
  void Run(Queue queue, const Snapshot& snapshot, const std::function<void()>& work);

 private:
  void PrepareUsualPages(const std::stop_token& stop);

  const collector::Options* options_;
  std::array<std::timed_mutex, 2> turns_;
  // Each key starts with a revision.
  Cache<std::pair<std::string, Spans>, PageData> pages_;
  Cache<std::pair<std::string, std::string>, std::string> answers_;
  std::jthread preparing_;
};

}  // namespace penrose::dashboard
