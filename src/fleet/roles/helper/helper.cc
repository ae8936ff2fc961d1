#include "fleet/roles/helper/helper.h"

#include "common/base/parallel.h"
#include "common/base/text.h"
#include "fleet/protocol/refusal.h"
#include "fleet/roles/helper/batches.h"
#include "fleet/roles/helper/verification.h"

namespace penrose::helper {
namespace {

using protocol::Period;
using protocol::Refusal;

constexpr net::Metric kReportsMetric = {
    "penrose_reports_total", "Reports by outcome: counted, repeated, or the refusal's status."};
constexpr net::Metric kBatchesMetric = {"penrose_batches_total",
                                        "Batches by outcome: released or refused."};

void Apply(Verdict verdict, protocol::Outcome& outcome) {
  if (verdict == Verdict::kIdTaken)
    outcome = {protocol::kUnprocessable, "another report has the same id"};
  if (verdict == Verdict::kTokenSpent)
    outcome = {protocol::kTokenSpent, "the token has been spent on another report"};
  if (verdict == Verdict::kPeriodClosed)
    outcome = {protocol::kPeriodClosed, "the helper has closed the report's period"};
}

// Only application parts outlast their period.
std::vector<protocol::ReportKey> SpentBy(const protocol::ShareRequest& request) {
  std::vector<protocol::ReportKey> spent;
  for (const auto& [part, level, members] : request.batches) {
    if (part == protocol::Part::kApplication)
      spent.insert(spent.end(), members.begin(), members.end());
  }
  return spent;
}

}  // namespace

Helper::Helper(protocol::Task task, crypto::HpkeKeyPair key, const storage::Place& storage,
               Environment environment, Log log)
    : task_(std::move(task)),
      key_(std::move(key)),
      environment_(std::move(environment)),
      log_(std::move(log)),
      store_(storage.database, task_.id()),
      mark_(storage.release_mark, task_.id()) {
  GuardAgainstRestore();
  // A new database may replace one that was lost with its mark, after releasing earlier periods.
  db::Transaction transaction(store_.database());
  if (store_.IsEmpty() && store_.LastClosedPeriod() < 0)
    store_.AbandonThrough(task_.OpenPeriod(Now()) - 1);
  transaction.Commit();
}

std::vector<protocol::Outcome> Helper::Verify(std::span<const protocol::Verification> verifications,
                                              ByteView verify_key) {
  std::vector<protocol::Outcome> outcomes(verifications.size());
  std::vector<VerifiedReport> reports(verifications.size());
  ParallelFor(verifications.size(), [&](size_t i) {
    std::optional<protocol::TokenKey> token_key;
    if (task_.parameters().needs_tokens)
      token_key = environment_.token_key_of(verifications[i].report.period);
    try {
      Verified verified = VerifyReport(task_, key_, token_key ? &*token_key : nullptr, verify_key,
                                       verifications[i]);
      reports[i] = std::move(verified.report);
      outcomes[i].messages = std::move(verified.messages);
    } catch (const Refusal& refusal) {
      outcomes[i] = {refusal.status(), refusal.what()};
    }
  });
  std::erase_if(reports, [](const VerifiedReport& report) { return report.nonce.empty(); });

  const std::scoped_lock lock(mutex_);
  db::Transaction transaction(store_.database());
  const std::vector<Verdict> verdicts = store_.Add(reports);
  transaction.Commit();
  auto verdict = verdicts.begin();
  for (protocol::Outcome& outcome : outcomes) {
    std::string label;
    if (outcome.status == protocol::kAccepted) {
      label = *verdict == Verdict::kRepeated ? "repeated" : "counted";
      Apply(*verdict++, outcome);
    }
    if (outcome.status != protocol::kAccepted) label = std::to_string(outcome.status);
    environment_.metrics->Add(kReportsMetric, {{"outcome", label}});
  }
  return outcomes;
}

Bytes Helper::Share(ByteView message) {
  const protocol::ShareRequest request = protocol::RefuseWith(
      protocol::kMalformed, [&] { return protocol::ShareRequest::Decode(task_, message); });
  const std::unique_lock alone(closing_, std::try_to_lock);
  if (!alone) throw Refusal(protocol::kUnavailable, "the helper is still making shares");
  const Bytes digest = ToBytes(crypto::Sha256(message));
  Closing closing = CloseOnce(request, digest);
  if (closing.request_digest != digest) {
    const std::string cause =
        fmt::format("period {} is closed, and is never released twice", request.period);
    Record(request.period, std::vector(request.batches.size(), protocol::BatchShare{{}, cause}));
    throw Refusal(protocol::kPeriodClosed, cause);
  }
  mark_.RaiseTo(closing.period);
  return std::move(closing.answer);
}

Closing Helper::CloseOnce(const protocol::ShareRequest& request, const Bytes& digest) {
  while (true) {
    std::unique_lock lock(mutex_);
    GuardAgainstRestore();
    const Period closed = store_.LastClosedPeriod();
    if (closed >= request.period) return store_.LastClosing();
    // After a restore, only periods that have ended are taken to have been released.
    if (const UnixSeconds now = Now(); request.period >= task_.OpenPeriod(now)) {
      throw Refusal(protocol::kUnavailable,
                    fmt::format("period {} has not ended; the helper's clock reads {}",
                                request.period, FormatUtc(now)));
    }
    lock.unlock();
    TryToClose(request, digest, closed);
  }
}

// Two helpers may make shares at once. Only the first to be committed are kept, so nobody sees two
// noises on one sum.
void Helper::TryToClose(const protocol::ShareRequest& request, const Bytes& digest, Period closed) {
  const auto parts_of = [&](const protocol::Batch& batch) {
    if (environment_.is_stopping && environment_.is_stopping())
      throw Refusal(protocol::kUnavailable, "the helper is stopping");
    const std::scoped_lock lock(mutex_);
    return store_.PartsOf(batch);
  };
  const std::vector<protocol::BatchShare> shares =
      ShareBatches(task_, request, parts_of, *environment_.random);
  const std::scoped_lock lock(mutex_);
  db::Transaction transaction(store_.database());
  if (store_.LastClosedPeriod() != closed || mark_.Read() > closed || store_.database().IsCopy())
    return;
  store_.Close({request.period, digest, EncodeBatchShares(shares)}, SpentBy(request));
  transaction.Commit();
  log_.Info(fmt::format("closed period {}: asked for {}", request.period,
                        Count(std::ssize(shares), "share")));
  Record(request.period, shares);
}

void Helper::Record(Period period, std::span<const protocol::BatchShare> shares) {
  std::map<std::string, int64_t> refusals;
  for (const auto& [sealed, refusal] : shares) {
    environment_.metrics->Add(kBatchesMetric,
                              {{"outcome", sealed.empty() ? "refused" : "released"}});
    if (sealed.empty()) ++refusals[refusal];
  }
  for (const auto& [refusal, count] : refusals)
    log_.Warn(fmt::format("refused {} of period {}: {}", Count(count, "share"), period, refusal));
}

// The mark is raised only after a commit, and read here before the database. So it is ahead only if
// the database has forgotten a release.
void Helper::GuardAgainstRestore() {
  const Period marked = mark_.Read();
  if (store_.LastClosedPeriod() >= marked && !store_.database().IsCopy()) return;
  db::Transaction transaction(store_.database());
  const Period ended = store_.database().IsCopy() ? task_.OpenPeriod(Now()) - 1 : -1;
  const int64_t reports = store_.AbandonThrough(std::max(marked, ended));
  store_.database().AcceptCopy();
  transaction.Commit();
  log_.Warn(
      fmt::format("the database has been set back, copied or restored; periods that may have been "
                  "released will not be again, which withholds {}",
                  Count(reports, "report")));
}

Helper::Progress Helper::Maintain() {
  const std::scoped_lock lock(mutex_);
  GuardAgainstRestore();
  store_.database().EraseHistory();
  const Period closed = store_.LastClosedPeriod();
  mark_.RaiseTo(closed);
  // Prometheus sees no increase in a counter's first value.
  environment_.metrics->Add(kBatchesMetric, {{"outcome", "refused"}}, 0);
  return {task_.OpenPeriod(Now()), closed};
}

int64_t Restore(const protocol::Task& task, const storage::Place& storage, const Path& file,
                const Clock& clock) {
  Store target(storage.database, task.id());
  const storage::ReleaseMark mark(storage.release_mark, task.id());
  db::Transaction transaction(target.database());
  if (!target.IsEmpty())
    Fail("{} is in use; restore into a new or empty database", storage.database.Name());
  LoadBackup(StoreFormat(), file, task.id(), target.database());
  const int64_t withheld = target.AbandonThrough(
      std::max(task.OpenPeriod(target.database().Now(clock)) - 1, mark.Read()));
  transaction.Commit();
  return withheld;
}

}  // namespace penrose::helper
