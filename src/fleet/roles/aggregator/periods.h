#pragma once

#include <atomic>
#include <mutex>

#include "common/base/log.h"
#include "fleet/roles/aggregator/batch.h"
#include "fleet/roles/aggregator/helper_client.h"
#include "fleet/roles/aggregator/releasing.h"
#include "fleet/roles/aggregator/storage.h"
#include "fleet/storage/release_mark.h"

namespace penrose::aggregator {

// What the database's clock read, and the period that was open by it.
struct ClockReading {
  UnixSeconds time = 0;
  protocol::Period open = -1;
};

// Takes each period from its first report to its release. Any number of threads, and of processes
// on one database, may do so at once. A call that fails leaves what is stored whole.
class Periods {
 public:
  // `random` and `is_stopping` are as for Releaser. `helper` is null if the task has none.
  Periods(const protocol::Task& task, const Storage& storage, const Clock& clock, Random& random,
          Log log, std::function<bool()> is_stopping, HelperClient* helper = nullptr);

  // Does not wait for other calls.
  ClockReading Now();
  // As of the last call that read the clock. Never waits.
  protocol::Period LastSeenOpen() const { return last_seen_open_; }

  // Returns once those that count are durable. `now` gets the time that they were judged by.
  std::vector<Verdict> Add(std::span<const CheckedReport* const> arrivals, ClockReading& now);

  // Replaces the collector's entries, for the periods that have had no report yet.
  void ReplaceNamedCatalog(std::span<const protocol::CatalogEntry> entries);

  // Seals and releases the periods that have ended. False if another thread or process is at it.
  // Reports are taken meanwhile. Fails with net::Unreachable if a release must wait for the helper.
  bool CloseDue();
  // The first release of a later period. Its bytes never change while it is kept. A period in
  // which no cohort passed has none, just like a period without reports.
  std::optional<Bytes> ReleaseAfter(protocol::Period period);
  // -1 if there is none.
  protocol::Period LastReleased() const { return mark_.Read(); }

  // Erases what has passed its retention. Also erases earlier states of the sums, since the
  // difference between two of them can be a single report.
  void Erase();

 private:
  template <typename Step>
  auto Locked(const Step& step) {
    const std::scoped_lock lock(mutex_);
    return step();
  }

  // These need `mutex_`.
  std::optional<PeriodState> OpenIfDue(protocol::Period period);
  const privacy::CatalogMatcher& MatcherAt(Revision revision);
  protocol::Period NextToSeal();
  void SealBefore(protocol::Period open);
  void GuardAgainstRestore();
  std::optional<protocol::Period> NextToRelease();
  void Expire(const ClockReading& now);

  void Release(protocol::Period period);
  void Complete(const Draft& draft);

  const protocol::Task* task_;
  const Storage storage_;
  const Clock* clock_;
  Random* random_;
  HelperClient* helper_;
  Log log_;
  std::atomic<protocol::Period> last_seen_open_ = -1;
  std::mutex releasing_;
  Releaser releaser_;
  std::mutex mutex_;
  Store store_;
  storage::ReleaseMark mark_;
  std::mutex clock_mutex_;
  std::unique_ptr<db::Database> clock_connection_;
  std::optional<privacy::CatalogMatcher> matcher_;
  Revision matcher_revision_ = 0;
  // The digest of the last catalog that the collector sent, and the revision after it.
  std::pair<crypto::Digest, Revision> published_{{}, -1};
  std::optional<protocol::Period> expired_at_;
};

}  // namespace penrose::aggregator
