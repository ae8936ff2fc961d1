#include "fleet/dashboard/results_cache.h"

#include <malloc.h>

#include <condition_variable>

namespace penrose::dashboard {
namespace {

// The five usual spans, and one that a reader has typed.
constexpr size_t kKeptPages = 6;
constexpr size_t kKeptAnswers = 32;
constexpr int kLeastMappedBytes = 1 << 20;
constexpr auto kTurnPollInterval = std::chrono::milliseconds(50);

// The values of `last` in the page's list of periods, the default first.
std::vector<std::string> UsualSpans(int64_t period_seconds) {
  std::vector<std::string> spans = {"auto", "1"};
  for (const int64_t days : {7, 30})
    spans.push_back(
        std::to_string(((days * protocol::kDaySeconds) + period_seconds - 1) / period_seconds));
  spans.emplace_back("all");
  return spans;
}

}  // namespace

Snapshot::Snapshot(const collector::Options& options, std::function<bool()> abandoned)
    : is_abandoned(std::move(abandoned)),
      store(options.database, options.task.id()),
      revision(store.Revision()),
      archive(collector::Archive::Of(options.task, store, options.provenance)) {
  archive.results_of = [this](protocol::Period period) {
    FailIfAbandoned();
    return store.ResultsOf(period);
  };
}

void Snapshot::FailIfAbandoned() const {
  if (is_abandoned()) Fail<Abandoned>("the collector is stopping, or the client has left");
}

ResultsCache::ResultsCache(const collector::Options& options)
    : options_(&options),
      pages_(kKeptPages),
      answers_(kKeptAnswers),
      preparing_([this](const std::stop_token& stop) { PrepareUsualPages(stop); }) {
  // Otherwise glibc raises this as it goes, and each thread keeps the memory of the pages it sent.
  mallopt(M_MMAP_THRESHOLD, kLeastMappedBytes);
}

void ResultsCache::Run(Queue queue, const Snapshot& snapshot, const std::function<void()>& work) {
  std::unique_lock turn(turns_.at(static_cast<size_t>(queue)), std::defer_lock);
  while (!turn.try_lock_for(kTurnPollInterval)) snapshot.FailIfAbandoned();
  // Otherwise each of the server's threads would keep the memory of its largest pooling.
  const auto trim = [](void*) { malloc_trim(0); };
  const std::unique_ptr<void, decltype(trim)> afterwards(this, trim);
  work();
}

std::shared_ptr<const PageData> ResultsCache::PageFor(const Snapshot& snapshot, const Query& query,
                                                      Queue queue) {
  const std::pair key(snapshot.revision, query.Spans(snapshot.archive));
  std::shared_ptr<const PageData> page = pages_.Find(key);
  if (page) return page;
  Run(queue, snapshot, [&] {
    // Another reader may have made it meanwhile.
    page = pages_.Find(key);
    if (!page) page = pages_.Keep(key, PageData(snapshot.archive, key.second));
  });
  return page;
}

std::string ResultsCache::AnswerFor(const Snapshot& snapshot, const std::string& target,
                                    const std::function<std::string()>& make) {
  const std::pair key(snapshot.revision, target);
  std::shared_ptr<const std::string> answer = answers_.Find(key);
  if (!answer) Run(Queue::kReaders, snapshot, [&] { answer = answers_.Keep(key, make()); });
  return *answer;
}

void ResultsCache::PrepareUsualPages(const std::stop_token& stop) {
  std::string prepared;
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any stopping;
  while (!stop.stop_requested()) {
    try {
      const Snapshot snapshot(*options_, [&] { return stop.stop_requested(); });
      if (std::exchange(prepared, snapshot.revision) != snapshot.revision) {
        for (const std::string& last : UsualSpans(options_->task.parameters().period_seconds))
          PageFor(snapshot, Query({{"last", last}}, snapshot.archive), Queue::kBackground);
      }
    } catch (const std::exception&) {
      // A reader's own request meets the same failure, and the server logs that.
      prepared.clear();
    }
    stopping.wait_for(lock, stop, std::chrono::seconds(options_->poll_seconds),
                      [] { return false; });
  }
}

}  // namespace penrose::dashboard
