#include "fleet/roles/aggregator/batch.h"

#include <future>

namespace penrose::aggregator {
namespace {

// Fewer would not repay a thread's start, or a round trip to the database.
constexpr size_t kSumsPerSlice = 16;

using ReportsBySubcohort = std::map<privacy::Subcohort, std::vector<const CheckedReport*>>;

void AddParts(const protocol::Task& task, protocol::Part part,
              std::span<const CheckedReport* const> reports, Bytes& saved) {
  const std::unique_ptr<schemes::Sum> sum = task.scheme(part).NewSum();
  if (!saved.empty()) sum->Merge(saved);
  for (const CheckedReport* report : reports) sum->Add(report->parts[part].term);
  saved = sum->Save();
}

void AddTerms(const protocol::Task& task, std::span<const CheckedReport* const> reports,
              PartialSum& sum) {
  sum.reports += std::ssize(reports);
  AddParts(task, protocol::Part::kFleet, reports, sum.fleet);
  // Only an application that the catalog knows has a use for the other part.
  if (task.parameters().has_ladder() && !protocol::IsReserved(sum.subcohort.cohort.application))
    AddParts(task, protocol::Part::kApplication, reports, sum.application);
}

class Batch {
 public:
  Batch(Store& store, const protocol::Task& task, std::span<const CheckedReport* const> arrivals)
      : store_(&store),
        task_(&task),
        period_(arrivals.front()->report.period),
        arrivals_(arrivals),
        verdicts_(arrivals.size(), Verdict::kRepeated) {}

  // Empty if they do not all fit into the period.
  std::optional<std::vector<Verdict>> TryStore(const privacy::CatalogMatcher& matcher) {
    db::Transaction transaction = store_->Begin(db::Access::kShared);
    // Sealing is exclusive, so the period stays as it is found here.
    const std::optional<PeriodState> state = store_->StateOf(period_);
    if (!state || state->is_sealed) return std::vector(arrivals_.size(), Verdict::kNotOpen);
    const std::vector<size_t> admitted = SpendTokens(DropRepeats());
    const int64_t most = task_->parameters().max_reports;
    if (!admitted.empty()) {
      if (state->reports + std::ssize(admitted) > most) return std::nullopt;
      AddToSums(admitted, matcher);
      if (store_->CountReports(period_, std::ssize(admitted)) > most) return std::nullopt;
      transaction.Commit();
    }
    for (size_t i = 0; i < arrivals_.size(); ++i) {
      const Verdict first = verdicts_[first_with_id_.at(arrivals_[i]->report.id)];
      if (first == Verdict::kTokenSpent) verdicts_[i] = first;
    }
    return verdicts_;
  }

 private:
  // Returns the positions of those whose id is new.
  std::vector<size_t> DropRepeats() {
    for (size_t i = 0; i < arrivals_.size(); ++i)
      first_with_id_.emplace(arrivals_[i]->report.id, i);
    std::vector<ByteView> ids;
    for (const auto& [id, position] : first_with_id_) ids.emplace_back(id);
    const std::vector<bool> is_new = store_->AddReportIds(period_, ids);
    std::vector<size_t> fresh;
    size_t number = 0;
    for (const auto& [id, position] : first_with_id_) {
      if (is_new[number++]) fresh.push_back(position);
    }
    return fresh;
  }

  std::vector<size_t> SpendTokens(std::vector<size_t> fresh) {
    if (!task_->parameters().needs_tokens) return fresh;
    std::ranges::sort(fresh, {}, [&](size_t i) { return std::pair(arrivals_[i]->nonce, i); });
    std::vector<ByteView> nonces;
    for (const size_t i : fresh) nonces.emplace_back(arrivals_[i]->nonce);
    const std::vector<bool> was_unspent = store_->Spend(period_, nonces);
    std::vector<size_t> admitted;
    std::vector<ByteView> refused;
    for (size_t n = 0; n < fresh.size(); ++n) {
      if (was_unspent[n]) {
        admitted.push_back(fresh[n]);
      } else {
        verdicts_[fresh[n]] = Verdict::kTokenSpent;
        refused.emplace_back(arrivals_[fresh[n]]->report.id);
      }
    }
    store_->RemoveReportIds(period_, refused);
    return admitted;
  }

  void AddToSums(const std::vector<size_t>& admitted, const privacy::CatalogMatcher& matcher) {
    privacy::UnmatchedCounts unmatched;
    ReportsBySubcohort reports;
    Members members;
    for (const size_t i : admitted) {
      const protocol::Report& report = arrivals_[i]->report;
      const privacy::Subcohort subcohort =
          matcher.Assign(report.fingerprint, report.gpu, report.reach, 1, unmatched);
      reports[subcohort].push_back(arrivals_[i]);
      if (task_->parameters().has_helper()) members[subcohort].push_back({period_, report.id});
      verdicts_[i] = Verdict::kCounted;
    }
    store_->CountUnmatched(period_, unmatched);
    store_->AddMembers(members);
    UpdateSums(reports);
  }

  // The next batch waits for this one. So other threads do the arithmetic, slice by slice, while
  // this one keeps the database busy.
  void UpdateSums(const ReportsBySubcohort& reports) {
    std::vector<PartialSum> sums;
    for (const auto& [subcohort, terms] : reports) sums.push_back({subcohort});
    const auto add_terms = [&](std::span<PartialSum> slice) {
      for (PartialSum& sum : slice) AddTerms(*task_, reports.at(sum.subcohort), sum);
      return slice;
    };
    const auto launch = sums.size() > kSumsPerSlice ? std::launch::async : std::launch::deferred;
    const int64_t lane = store_->database().TakeLane();
    std::vector<std::future<std::span<PartialSum>>> updated;
    for (size_t first = 0; first < sums.size(); first += kSumsPerSlice) {
      const std::span slice(&sums[first], std::min(kSumsPerSlice, sums.size() - first));
      store_->LoadSums(period_, lane, slice);
      updated.push_back(std::async(launch, add_terms, slice));
    }
    for (auto& slice : updated) store_->SaveSums(period_, lane, slice.get());
  }

  Store* store_;
  const protocol::Task* task_;
  protocol::Period period_;
  std::span<const CheckedReport* const> arrivals_;
  std::vector<Verdict> verdicts_;
  std::map<protocol::ReportId, size_t> first_with_id_;
};

}  // namespace

std::vector<Verdict> StoreBatch(Store& store, const protocol::Task& task,
                                const privacy::CatalogMatcher& matcher,
                                std::span<const CheckedReport* const> arrivals) {
  if (auto verdicts = Batch(store, task, arrivals).TryStore(matcher)) return *std::move(verdicts);
  std::vector<Verdict> verdicts;
  for (size_t i = 0; i < arrivals.size(); ++i) {
    const auto alone = Batch(store, task, arrivals.subspan(i, 1)).TryStore(matcher);
    verdicts.push_back(alone ? alone->front() : Verdict::kPeriodFull);
  }
  return verdicts;
}

}  // namespace penrose::aggregator
