#include "aggregator/aggregator.h"

#include <set>

#include "base/parallel.h"
#include "base/text.h"
#include "privacy/threshold.h"

namespace penrose::aggregator {

using protocol::CatalogEntry;
using protocol::Period;
using protocol::Refusal;

Aggregator::Aggregator(protocol::Task task, const Path& database, const Clock& clock,
                       Random& random, Log log, Retention retention, TokenKeySource token_keys)
    : task_(std::move(task)),
      clock_(&clock),
      random_(&random),
      log_(std::move(log)),
      retention_(retention),
      token_keys_(std::move(token_keys)),
      store_(database, task_.id()) {
  if (task_.parameters().guarantee) encryptor_.emplace(task_.key());
}

protocol::Report Aggregator::Parse(ByteView message) const {
  protocol::Status status = protocol::kMalformed;
  try {
    protocol::Report report = protocol::Report::Decode(message);
    if (report.task != task_.id()) status = protocol::kOtherTask;
    task_.RequireId(report.task, "the report");
    if (!report.token.empty() && !task_.parameters().needs_tokens)
      Fail("the report has a token, but the task's admission is open");
    if (report.gpu == profile::GpuModel::Any()) Fail("the report names no single GPU model");
    task_.key().ParseCiphertexts(report.profile, task_.ciphertexts());
    return report;
  } catch (const Error& error) {
    throw Refusal(status, error.what());
  }
}

void Aggregator::RefusePeriod(Period period, Period open) const {
  const bool is_early = period > open;
  throw Refusal(is_early ? protocol::kPeriodNotOpen : protocol::kPeriodClosed,
                fmt::format("period {} is {}; the aggregator's clock reads {}", period,
                            is_early ? "not open yet" : "closed", FormatUtc(clock_->Now())));
}

protocol::TokenKey Aggregator::TokenKeyOf(Period period) const {
  if (!task_.parameters().needs_tokens)
    throw Refusal(protocol::kMalformed, "the task's admission is open");
  if (const Period open = task_.OpenPeriod(clock_->Now()); period != open)
    RefusePeriod(period, open);
  try {
    return token_keys_(period);
  } catch (const Error&) {
    throw Refusal(protocol::kUnavailable,
                  "the aggregator cannot get the period's token key from the issuer");
  }
}

std::optional<protocol::TokenNonce> Aggregator::CheckToken(const protocol::Report& report) const {
  if (!task_.parameters().needs_tokens) return std::nullopt;
  const protocol::TokenKey key = TokenKeyOf(report.period);
  return protocol::RefuseWith(protocol::kNotAdmitted, [&] {
    if (report.token.empty()) Fail("the report has no token, and the task needs one");
    const protocol::Token token = protocol::Token::Decode(report.token);
    key.Check(token);
    return token.nonce;
  });
}

const privacy::CatalogMatcher& Aggregator::MatcherAt(Revision revision) {
  if (matcher_ && matcher_revision_ == revision) return *matcher_;
  const privacy::CatalogMatcher& matcher = matcher_.emplace(
      store_.Catalog(Origin::kNamed, revision), store_.Catalog(Origin::kDiscovered, revision));
  matcher_revision_ = revision;
  return matcher;
}

crypto::EncryptedSum Aggregator::SumOf(Period period, const protocol::Cohort& cohort) {
  const std::optional<Bytes> saved = store_.Sum(period, cohort);
  return saved ? crypto::EncryptedSum::Restore(task_.key(), *saved)
               : crypto::EncryptedSum(task_.key(), task_.ciphertexts());
}

void Aggregator::Accept(ByteView message) {
  const protocol::Report report = Parse(message);
  const std::optional<protocol::TokenNonce> nonce = CheckToken(report);
  const std::scoped_lock lock(mutex_);
  // Earlier periods close first, so that what they discovered is in this one's catalog.
  const Period open = task_.OpenPeriod(clock_->Now());
  CloseBefore(open);

  db::Transaction transaction = store_.Begin();
  // The stored state counts too, so that a clock set back cannot reopen a period.
  if (report.period != open || open <= store_.LastClosedPeriod().value_or(-1))
    RefusePeriod(report.period, open);
  if (store_.HasReport(report.period, report.id)) return;
  if (nonce && !store_.Spend(report.period, *nonce))
    throw Refusal(protocol::kTokenSpent, "the token has been spent on another report");
  const OpenPeriod period = store_.Open(report.period);
  if (period.reports >= task_.parameters().max_reports) {
    throw Refusal(protocol::kPeriodFull,
                  fmt::format("the period has reached the task's limit of {}",
                              Count(period.reports, "report")));
  }
  const std::optional<protocol::ApplicationId> application =
      MatcherAt(period.catalog).Match(report.fingerprint);
  if (!application) store_.CountUnmatched(report.period, report.fingerprint);
  const protocol::Cohort cohort =
      privacy::CohortOf(application.value_or(protocol::kOtherApplication), report.gpu);
  crypto::EncryptedSum sum = SumOf(report.period, cohort);
  sum.Add(report.profile);
  store_.AdvanceSum(report.period, cohort, sum.Save());
  store_.CountReport(report.period, report.id);
  transaction.Commit();
}

void Aggregator::ReplaceNamedCatalog(std::span<const CatalogEntry> entries) {
  std::set<CatalogEntry> missing(entries.begin(), entries.end());
  const std::scoped_lock lock(mutex_);
  db::Transaction transaction = store_.Begin();
  const Revision latest = store_.LatestRevision();
  for (const CatalogEntry& entry : store_.Catalog(Origin::kNamed, latest)) {
    if (missing.erase(entry) == 0) store_.RemoveFromCatalog(entry, latest + 1);
  }
  for (const CatalogEntry& entry : missing) store_.AddToCatalog(entry, Origin::kNamed, latest + 1);
  transaction.Commit();
}

std::optional<Bytes> Aggregator::ReleaseAfter(Period period) {
  const std::scoped_lock lock(mutex_);
  CloseBefore(task_.OpenPeriod(clock_->Now()));
  return store_.ReleaseAfter(period);
}

void Aggregator::Maintain() {
  const std::scoped_lock lock(mutex_);
  const Period open = task_.OpenPeriod(clock_->Now());
  CloseBefore(open);
  if (expired_at_ != open) Expire(open);
  store_.EraseHistory();
}

void Aggregator::Expire(Period open) {
  const auto oldest_kept = [&](int64_t seconds) {
    return task_.OpenPeriod(clock_->Now() - seconds);
  };
  db::Transaction transaction = store_.Begin();
  const int64_t releases = store_.EraseReleasesBefore(oldest_kept(retention_.release_seconds));
  const int64_t applications =
      store_.RetireDiscoveredBefore(oldest_kept(retention_.discovery_seconds));
  store_.EraseUnusedEntries();
  transaction.Commit();
  expired_at_ = open;
  if (releases + applications > 0) {
    log_.Info(fmt::format("erased {} and {}, whose retention has passed",
                          Count(releases, "release"),
                          Count(applications, "discovered application")));
  }
}

void Aggregator::CloseBefore(Period open) {
  while (true) {
    const Period oldest = store_.OldestOpenPeriod().value_or(open);
    if (oldest >= open) return;
    Close(oldest);
  }
}

void Aggregator::Close(Period period) {
  db::Transaction transaction = store_.Begin();
  // Another process on this database may have been first.
  if (store_.OldestOpenPeriod() != period) return;

  const privacy::ReleasePlan plan =
      privacy::ReleasePlanner(task_.parameters(), *random_).Plan(store_.ReportsByCohort(period));
  protocol::Release release{.period = period};
  for (const auto& [cohort, planned] : plan.sums) {
    crypto::EncryptedSum total(task_.key(), task_.ciphertexts());
    for (const protocol::Cohort& part : planned.parts) total.Add(SumOf(period, part));
    if (encryptor_) total.Add(encryptor_->Encrypt(planned.noise, *random_));
    release.sums.push_back({cohort, planned.reports, total.Finish()});
  }
  if (encryptor_) {
    ParallelFor(release.sums.size(), [&](size_t i) {
      Bytes& sum = release.sums[i].profile;
      sum = encryptor_->Rerandomize(sum, *random_);
    });
  }

  const std::vector<CatalogEntry> discovered =
      privacy::DiscoverApplications(store_.Unmatched(period), task_.parameters(), *random_);
  const Revision revision = store_.LatestRevision() + 1;
  for (const CatalogEntry& entry : discovered)
    store_.AddToCatalog(entry, Origin::kDiscovered, revision, period);

  store_.Close(period, release.sums.empty() ? Bytes() : release.Encode(task_));
  transaction.Commit();
  log_.Info(fmt::format("closed period {}: released {}, withheld {}, discovered {}", period,
                        Count(std::ssize(release.sums), "cohort"),
                        Count(plan.withheld_reports, "report"),
                        Count(std::ssize(discovered), "application")));
}

}  // namespace penrose::aggregator
