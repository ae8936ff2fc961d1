#include "aggregator/aggregator.h"

#include <set>

#include "base/text.h"
#include "privacy/threshold.h"

namespace penrose::aggregator {

using protocol::CatalogEntry;
using protocol::Period;

Aggregator::Aggregator(protocol::Task task, const Path& database, const Clock& clock,
                       Random& random, Log log)
    : task_(std::move(task)),
      clock_(&clock),
      random_(&random),
      log_(std::move(log)),
      store_(database, task_.id()) {}

protocol::Report Aggregator::Parse(ByteView message) const {
  protocol::ReportStatus status = protocol::kMalformed;
  try {
    protocol::Report report = protocol::Report::Decode(message);
    if (report.task != task_.id()) status = protocol::kOtherTask;
    task_.RequireId(report.task, "the report");
    if (!report.token.empty()) Fail("the report has a token, but the task's admission is open");
    if (report.gpu == profile::GpuModel::Any()) Fail("the report names no single GPU model");
    task_.key().ParseCiphertexts(report.profile, task_.ciphertexts());
    return report;
  } catch (const Error& error) {
    throw Refusal(status, error.what());
  }
}

// The stored state counts too, so that a clock set back cannot reopen a period.
void Aggregator::RequireOpen(Period period, Period open) {
  if (period == open && period > store_.LastClosedPeriod().value_or(-1)) return;
  const bool is_early = period > open;
  throw Refusal(is_early ? protocol::kPeriodNotOpen : protocol::kPeriodClosed,
                fmt::format("period {} is {}; the aggregator's clock reads {}", period,
                            is_early ? "not open yet" : "closed", FormatUtc(clock_->Now())));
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
  const std::scoped_lock lock(mutex_);
  // Earlier periods close first, so that what they discovered is in this one's catalog.
  const Period open = task_.OpenPeriod(clock_->Now());
  CloseBefore(open);

  db::Transaction transaction = store_.Begin();
  RequireOpen(report.period, open);
  if (store_.HasReport(report.period, report.id)) return;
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
  CloseBefore(task_.OpenPeriod(clock_->Now()));
  store_.EraseHistory();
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

  const int64_t min_cohort = task_.parameters().min_cohort;
  const privacy::ReleasePlan plan =
      privacy::PlanRelease(store_.ReportsByCohort(period), min_cohort);
  protocol::Release release{.period = period};
  for (const auto& [cohort, planned] : plan.sums) {
    crypto::EncryptedSum total(task_.key(), task_.ciphertexts());
    for (const protocol::Cohort& part : planned.parts) total.Add(SumOf(period, part));
    release.sums.push_back({cohort, planned.reports, total.Finish()});
  }

  const std::vector<CatalogEntry> discovered =
      privacy::DiscoverApplications(store_.Unmatched(period), min_cohort, *random_);
  const Revision revision = store_.LatestRevision() + 1;
  for (const CatalogEntry& entry : discovered)
    store_.AddToCatalog(entry, Origin::kDiscovered, revision);

  store_.Close(period, release.sums.empty() ? Bytes() : release.Encode(task_));
  transaction.Commit();
  log_.Info(fmt::format("closed period {}: released {}, withheld {}, discovered {}", period,
                        Count(std::ssize(release.sums), "cohort"),
                        Count(plan.withheld_reports, "report"),
                        Count(std::ssize(discovered), "application")));
}

}  // namespace penrose::aggregator
