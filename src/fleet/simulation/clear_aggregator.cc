#include "fleet/simulation/clear_aggregator.h"

#include "fleet/privacy/threshold.h"

namespace penrose::simulation {
namespace {

using collector::CohortResult;
using protocol::Cohort;

// In standard deviations.
constexpr int64_t kNoiseBound = 8;

void AddInto(profile::Profile& total, const profile::Profile& term, int64_t times = 1) {
  total.resize(term.size());
  for (size_t slot = 0; slot < term.size(); ++slot) total[slot] += times * term[slot];
}

}  // namespace

ClearAggregator::ClearAggregator(const protocol::TaskParameters& task,
                                 std::vector<protocol::CatalogEntry> named)
    : task_(task), named_(std::move(named)), matcher_(named_, {}) {}

Cohort ClearAggregator::Add(const profile::Observation& observation, int64_t reports) {
  const Cohort cohort =
      matcher_.Assign(observation.fingerprint, observation.gpu, reports, unmatched_);
  reports_[cohort] += reports;
  AddInto(slots_[cohort], observation.profile, reports);
  return cohort;
}

std::vector<CohortResult> ClearAggregator::Release(Random& random) const {
  std::vector<CohortResult> results;
  for (const auto& [cohort, planned] : privacy::ReleasePlanner(task_, random).Plan(reports_).sums) {
    results.push_back({.cohort = cohort, .reports = planned.reports, .sums = planned.noise});
    for (const Cohort& part : planned.parts) AddInto(results.back().sums, slots_.at(part));
  }
  return results;
}

int64_t ClearAggregator::Verify(const std::vector<CohortResult>& decrypted) const {
  const privacy::Noise noise = privacy::Calibrate(task_);
  SeededRandom unused(1);
  if (!noise.is_on() && !std::ranges::is_permutation(Release(unused), decrypted, {},
                                                     &CohortResult::cohort, &CohortResult::cohort))
    Fail("other cohorts were released than should have been");

  // Which cohorts stand alone depends on the noise, and the pools hold the rest.
  std::map<Cohort, CohortResult> expected;
  for (const CohortResult& result : decrypted) expected[result.cohort];
  for (const auto& [cohort, reports] : reports_) {
    const auto found = expected.find(expected.contains(cohort) ? cohort : privacy::PoolOf(cohort));
    if (found == expected.end()) continue;
    found->second.reports += reports;
    AddInto(found->second.sums, slots_.at(cohort));
  }
  const auto are_near = [&](int64_t a, int64_t b) {
    return std::abs(a - b) <= kNoiseBound * noise.slot_sigma;
  };
  for (const CohortResult& result : decrypted) {
    const CohortResult& truth = expected.at(result.cohort);
    if (std::abs(result.reports - truth.reports) > kNoiseBound * noise.count_sigma ||
        !std::ranges::equal(result.sums, truth.sums, are_near)) {
      Fail("a decrypted sum differs from the one made in the clear{}",
           noise.is_on() ? " by more than noise explains" : "");
    }
  }
  return static_cast<int64_t>(decrypted.size() * task_.layout->slots());
}

std::vector<protocol::CatalogEntry> ClearAggregator::Discover(Random& random) const {
  std::vector<protocol::CatalogEntry> all =
      privacy::DiscoverApplications(unmatched_, task_, random);
  all.insert(all.end(), discovered_.begin(), discovered_.end());
  return all;
}

void ClearAggregator::StartPeriod(std::vector<protocol::CatalogEntry> discovered) {
  if (discovered != discovered_) matcher_ = privacy::CatalogMatcher(named_, discovered);
  discovered_ = std::move(discovered);
  unmatched_.clear();
  reports_.clear();
  slots_.clear();
}

}  // namespace penrose::simulation
