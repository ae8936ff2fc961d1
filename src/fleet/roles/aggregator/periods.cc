#include "fleet/roles/aggregator/periods.h"

#include <set>

#include "common/base/text.h"
#include "fleet/protocol/refusal.h"

namespace penrose::aggregator {

using db::Access;
using protocol::CatalogEntry;
using protocol::Period;

Periods::Periods(const protocol::Task& task, const Storage& storage, const Clock& clock,
                 Random& random, Log log, std::function<bool()> is_stopping, HelperClient* helper)
    : task_(&task),
      storage_(storage),
      clock_(&clock),
      random_(&random),
      helper_(helper),
      log_(std::move(log)),
      releaser_(task, storage.max_cohorts, random, std::move(is_stopping)),
      store_(storage.database, task.id(), clock),
      mark_(storage.release_mark, task.id()),
      clock_connection_(db::Connect(storage.database, StoreFormat().schemas)) {
  GuardAgainstRestore();
}

ClockReading Periods::Now() {
  const std::scoped_lock lock(clock_mutex_);
  const UnixSeconds time = clock_connection_->Now(*clock_);
  const Period open = task_->OpenPeriod(time - storage_.grace_seconds);
  last_seen_open_ = open;
  return {time, open};
}

std::optional<PeriodState> Periods::OpenIfDue(Period period) {
  if (const std::optional<PeriodState> state = store_.StateOf(period)) return state;
  // Earlier periods are sealed first, so that what they discovered is in this one's catalog.
  SealBefore(period);
  db::Transaction transaction = store_.Begin(Access::kExclusive);
  // The clock alone is not trusted: if it was set back, a sealed period must not open again.
  if (period > store_.LastSealedPeriod().value_or(-1)) store_.Open(period);
  transaction.Commit();
  return store_.StateOf(period);
}

const privacy::CatalogMatcher& Periods::MatcherAt(Revision revision) {
  if (matcher_ && matcher_revision_ == revision) return *matcher_;
  const privacy::CatalogMatcher& matcher = matcher_.emplace(
      store_.Catalog(Origin::kNamed, revision), store_.Catalog(Origin::kDiscovered, revision));
  matcher_revision_ = revision;
  return matcher;
}

std::vector<Verdict> Periods::Add(std::span<const CheckedReport* const> arrivals,
                                  ClockReading& now) {
  const std::scoped_lock lock(mutex_);
  now = Now();
  const auto is_timely = [&](const CheckedReport* arrival) {
    return arrival->report.period == now.open;
  };
  std::vector<const CheckedReport*> timely;
  std::ranges::copy_if(arrivals, std::back_inserter(timely), is_timely);
  std::vector verdicts(arrivals.size(), Verdict::kNotOpen);
  const std::optional<PeriodState> state = timely.empty() ? std::nullopt : OpenIfDue(now.open);
  if (!state || state->is_sealed) return verdicts;

  const std::vector<Verdict> stored = StoreBatch(store_, *task_, MatcherAt(state->catalog), timely);
  for (size_t i = 0, next = 0; i < arrivals.size(); ++i) {
    if (is_timely(arrivals[i])) verdicts[i] = stored[next++];
  }
  return verdicts;
}

void Periods::ReplaceNamedCatalog(std::span<const CatalogEntry> entries) {
  // The collector sends its catalog at every poll, and comparing the entries blocks reports. So an
  // unchanged one is recognised by its digest.
  const crypto::Digest digest = crypto::Sha256(protocol::EncodeCatalog(*task_, entries));
  if (Locked([&] { return published_ == std::pair(digest, store_.LatestRevision()); })) return;

  std::set<CatalogEntry> missing(entries.begin(), entries.end());
  const std::scoped_lock lock(mutex_);
  db::Transaction transaction = store_.Begin(Access::kExclusive);
  const Revision latest = store_.LatestRevision();
  std::vector<CatalogEntry> gone = store_.Catalog(Origin::kNamed, latest);
  std::erase_if(gone, [&](const CatalogEntry& entry) { return missing.erase(entry) > 0; });
  store_.RemoveFromCatalog(gone, latest + 1);
  store_.AddToCatalog(std::vector(missing.begin(), missing.end()), Origin::kNamed, latest + 1);
  const Revision after = store_.LatestRevision();
  transaction.Commit();
  published_ = {digest, after};
}

// Until the longest bucket has ended, something may be waiting in it. So the last period of each
// shorter bucket is closed even if it had no report.
Period Periods::NextToSeal() {
  const Period oldest = store_.OldestOpenPeriod().value_or(INT64_MAX);
  const std::optional<Period> sealed = store_.LastSealedPeriod();
  if (!task_->parameters().has_ladder() || !sealed ||
      protocol::kLadder.back().LastOf(*sealed) == *sealed)
    return oldest;
  return std::min(oldest, protocol::kLadder[1].LastOf(*sealed + 1));
}

void Periods::SealBefore(Period open) {
  while (NextToSeal() < open) {
    db::Transaction transaction = store_.Begin(Access::kExclusive);
    // Another process may have been first.
    const Period period = NextToSeal();
    if (period >= open) return;
    store_.Open(period);
    std::vector<CatalogEntry> discovered =
        privacy::DiscoverApplications(store_.Unmatched(period), MatcherAt(store_.LatestRevision()),
                                      task_->parameters(), *random_);
    const int64_t found = std::ssize(discovered);
    const int64_t kept =
        std::clamp<int64_t>(storage_.max_discovered - store_.CountDiscovered(), 0, found);
    discovered.resize(kept);
    store_.AddToCatalog(discovered, Origin::kDiscovered, store_.LatestRevision() + 1, period);
    store_.Seal(period);
    transaction.Commit();
    log_.Info(fmt::format("sealed period {}: discovered {}", period, Count(kept, "application")));
    if (kept < found)
      log_.Warn(fmt::format("max_discovered left out {}", Count(found - kept, "application")));
  }
}

// The mark is raised only after a commit, and read here before the database. So it is ahead only if
// the database has forgotten a release.
void Periods::GuardAgainstRestore() {
  const Period marked = mark_.Read();
  const Period released = store_.LastReleasedPeriod().value_or(-1);
  if (released > marked) mark_.RaiseTo(released);
  if (released >= marked && !store_.database().IsCopy()) return;
  db::Transaction transaction = store_.Begin(Access::kExclusive);
  const Period open = Now().open;
  const Period ended = store_.database().IsCopy() ? store_.LastEndedPeriod(open) : -1;
  const int64_t reports = store_.AbandonThrough(std::max(marked, ended), open);
  store_.database().AcceptCopy();
  transaction.Commit();
  matcher_.reset();
  log_.Warn(
      fmt::format("the database has been {}; periods that may have been released will not be "
                  "again, which withholds {}",
                  released < marked ? "set back behind " + storage_.release_mark.string()
                                    : "copied or restored",
                  Count(reports, "report")));
}

std::optional<Period> Periods::NextToRelease() {
  GuardAgainstRestore();
  SealBefore(Now().open);
  const std::optional<Period> oldest = store_.OldestUnreleasedPeriod();
  return oldest <= store_.LastSealedPeriod() ? oldest : std::nullopt;
}

bool Periods::CloseDue() {
  const auto next = [&] { return Locked([&] { return NextToRelease(); }); };
  const auto next_draft = [&] {
    return helper_ != nullptr ? Locked([&] { return store_.OldestDraft(); }) : std::nullopt;
  };
  if (!next() && !next_draft()) return true;
  const std::unique_lock alone(releasing_, std::try_to_lock);
  if (!alone || !Locked([&] { return store_.database().TryLock(); })) return false;
  const auto unlock = [](Periods* self) {
    self->Locked([&] { self->store_.database().Unlock(); });
  };
  const std::unique_ptr<Periods, decltype(unlock)> database_lock(this, unlock);
  while (const std::optional<Period> period = next()) Release(*period);
  while (const std::optional<Draft> draft = next_draft()) Complete(*draft);
  return true;
}

// Two aggregators may draw a release at once. Only the first to be committed is kept, so nobody
// sees two noises on one sum.
void Periods::Release(Period period) {
  const auto [release, carried, withheld, share_request] =
      releaser_.Draw(period, Locked([&] { return store_.Sums(period); }));
  const Bytes message = release.sums.empty() ? Bytes() : release.Encode(*task_);
  const Bytes request = helper_ != nullptr ? share_request.Encode(*task_) : Bytes();
  const std::scoped_lock lock(mutex_);
  db::Transaction transaction = store_.Begin(Access::kExclusive);
  if (mark_.Read() >= period || store_.database().IsCopy() ||
      !store_.Release(period, message, request))
    return;
  store_.Carry(period, carried);
  store_.RenewDiscovered(release);
  transaction.Commit();
  log_.Info(fmt::format("closed period {}: {} {}, withheld {}", period,
                        helper_ != nullptr ? "asks the helper to release" : "released",
                        Count(std::ssize(release.sums), "cohort"), Count(withheld, "report")));
}

// The helper answers one request for a period, so that is stored before it is sent. It is sent even
// if it has no batch, since the helper then erases the period's reports.
void Periods::Complete(const Draft& draft) {
  protocol::Release release;
  if (!draft.release.empty()) release = protocol::Release::Decode(*task_, draft.release);
  std::vector<std::string> refusals;
  try {
    const auto request = protocol::ShareRequest::Decode(*task_, draft.share_request);
    refusals = AddHelperShares(helper_->SharesFor(request), release);
  } catch (const protocol::Refusal& refusal) {
    refusals.assign(std::exchange(release.sums, {}).size(), refusal.what());
  }
  const Bytes message = release.sums.empty() ? Bytes() : release.Encode(*task_);
  if (!Locked([&] { return store_.ReplaceDraft(draft.period, message); }) || refusals.empty())
    return;
  log_.Warn(fmt::format("lost {} of period {}, for want of the helper's shares: {}",
                        Count(std::ssize(refusals), "sum"), draft.period,
                        Excerpt(refusals.front(), 300)));
}

std::optional<Bytes> Periods::ReleaseAfter(Period period) {
  auto found = Locked([&] { return store_.ReleaseAfter(period); });
  if (!found) return std::nullopt;
  mark_.RaiseTo(found->first);
  return std::move(found->second);
}

void Periods::Erase() {
  const std::scoped_lock lock(mutex_);
  if (const ClockReading now = Now(); expired_at_ != now.open) Expire(now);
  store_.database().EraseHistory();
}

void Periods::Expire(const ClockReading& now) {
  const auto oldest_kept = [&](int64_t seconds) { return task_->OpenPeriod(now.time - seconds); };
  db::Transaction transaction = store_.Begin(Access::kExclusive);
  const int64_t releases = store_.EraseReleasesBefore(oldest_kept(storage_.release_seconds));
  const int64_t applications =
      store_.RetireDiscoveredBefore(oldest_kept(storage_.discovery_seconds));
  store_.EraseUnusedEntries();
  transaction.Commit();
  expired_at_ = now.open;
  if (releases + applications > 0) {
    log_.Info(fmt::format("erased {} and {}, whose retention has passed",
                          Count(releases, "release"),
                          Count(applications, "discovered application")));
  }
}

}  // namespace penrose::aggregator
