#include "fleet/simulation/clear_aggregator.h"

#include <cmath>

#include "fleet/profile/rounding.h"
#include "fleet/simulation/route.h"

namespace penrose::simulation {
namespace {

using collector::CohortResult;

// In standard deviations.
constexpr int64_t kNoiseBound = 8;

void AddInto(profile::Profile& total, const profile::Profile& term, int64_t times = 1) {
  total.resize(std::max(total.size(), term.size()));
  for (size_t slot = 0; slot < term.size(); ++slot) total[slot] += times * term[slot];
}

profile::Profile profile::ReportParts::* MemberFor(protocol::Part part) {
  return part == protocol::Part::kFleet ? &profile::ReportParts::fleet
                                        : &profile::ReportParts::application;
}

bool AreNear(const profile::Layout& layout, const profile::Profile& found,
             const profile::Profile& truth, double rounding_sigma,
             const std::function<int64_t(const profile::Histogram&)>& sigma_of) {
  if (found.empty() || truth.empty()) return found.empty() && truth.empty();
  return std::ranges::all_of(layout.histograms(), [&](const profile::Histogram& histogram) {
    const int64_t most =
        kNoiseBound *
        std::llround(std::hypot(static_cast<double>(sigma_of(histogram)), rounding_sigma));
    return std::ranges::equal(histogram.In(found), histogram.In(truth),
                              [&](int64_t a, int64_t b) { return std::abs(a - b) <= most; });
  });
}

bool IsNear(const protocol::TaskParameters& task, const privacy::Noise& noise,
            const CohortResult& found, const CohortResult& truth) {
  const auto reports = static_cast<double>(truth.reports);
  const double rounding_sigma =
      static_cast<double>(task.layout->mass()) *
      std::sqrt(profile::RoundingVariance(task.scheme->steps, reports, reports));
  return std::abs(found.reports - truth.reports) <=
             kNoiseBound * noise.TestOf(found.cohort, found.level).sigma &&
         AreNear(*task.layout, found.sums, truth.sums, rounding_sigma,
                 [&](const auto& histogram) { return noise.SigmaOf(histogram); }) &&
         (!task.has_ladder() ||
          AreNear(*task.layout->application_part(), found.application_sums, truth.application_sums,
                  rounding_sigma,
                  [&](const auto& histogram) { return noise.SigmaOf(histogram, found.level); }));
}

}  // namespace

ClearAggregator::ClearAggregator(const protocol::TaskParameters& task,
                                 std::vector<protocol::CatalogEntry> named, protocol::Period first)
    : task_(task), period_(first), named_(std::move(named)), matcher_(named_, {}) {}

privacy::Subcohort ClearAggregator::Add(const ClearReport& report, int64_t copies,
                                        Random* rounding) {
  const privacy::Subcohort subcohort =
      matcher_.Assign(report.fingerprint, report.gpu, report.reach, copies, unmatched_);
  Sum& sum = sums_[subcohort];
  sum.reports += copies;
  const int64_t steps = rounding != nullptr ? task_.scheme->steps : 0;
  for (const protocol::Part part : task_.parts()) {
    const auto member = MemberFor(part);
    if (steps == 0) AddInto(sum.parts.*member, report.parts.*member, copies);
    for (int64_t i = 0; steps > 0 && i < copies; ++i) {
      AddInto(sum.parts.*member,
              RoundToSteps(task_.LayoutOf(part), report.parts.*member, steps, *rounding));
    }
  }
  return subcohort;
}

std::vector<CohortResult> ClearAggregator::Release(Random& random) {
  privacy::Counts counts{.unreleased = unreleased_};
  for (const auto& [subcohort, sum] : sums_) counts.reports[subcohort] = sum.reports;
  const privacy::ReleasePlan plan = privacy::PlanRelease(task_, period_, counts, random);
  unreleased_ = plan.left.unreleased;
  const privacy::Noise noise = privacy::Calibrate(task_);
  privacy::DiscreteGaussian gaussian(random);
  const auto total_of = [&](const privacy::ReleasePlan::Sum& planned, protocol::Part part) {
    profile::Profile total = planned[part].noise;
    if (task_.has_helper() && !total.empty())
      AddInto(total, DrawSlotNoise(task_, noise, part, planned.level, gaussian));
    for (const privacy::Subcohort& subcohort : planned[part].subcohorts)
      AddInto(total, sums_.at(subcohort).parts.*MemberFor(part));
    return total;
  };
  std::vector<CohortResult> results;
  for (const privacy::ReleasePlan::Sum& planned : plan.sums) {
    results.push_back({.period = period_,
                       .cohort = planned.cohort,
                       .reports = planned.reports,
                       .sums = total_of(planned, protocol::Part::kFleet),
                       .application_sums = total_of(planned, protocol::Part::kApplication),
                       .level = planned.level,
                       .stands_for = task_.has_ladder() ? planned.stands_for : 0});
  }
  return results;
}

int64_t ClearAggregator::Verify(const std::vector<CohortResult>& decrypted) {
  const privacy::Noise noise = privacy::Calibrate(task_);
  const auto key_of = [](const CohortResult& result) {
    return std::tuple(result.cohort, result.level, result.stands_for);
  };
  SeededRandom unused(1);
  if (!noise.is_on() &&
      !std::ranges::is_permutation(Release(unused), decrypted, {}, key_of, key_of))
    Fail("other cohorts were released than should have been");

  // Under noise, it is the real release that says which cohorts passed.
  const Router router(task_, period_, decrypted);
  std::map<const CohortResult*, CohortResult> expected;
  for (const auto& [subcohort, sum] : sums_) {
    const Route route = router.RouteOf(subcohort);
    expected[route.fleet].reports += sum.reports;
    if (route.application != route.fleet) expected[route.application].reports += sum.reports;
    AddInto(expected[route.fleet].sums, sum.parts.fleet);
    AddInto(expected[route.application].application_sums, sum.parts.application);
  }
  size_t slots = 0;
  for (const CohortResult& result : decrypted) {
    if (result.is_count_only() && result.quarantine.empty()) continue;
    if (!IsNear(task_, noise, result, expected[&result])) {
      Fail("a decrypted sum differs from the one made in the clear{}",
           noise.is_on() ? " by more than noise explains" : "");
    }
    slots += result.sums.size() + result.application_sums.size();
  }
  return static_cast<int64_t>(slots);
}

std::vector<protocol::CatalogEntry> ClearAggregator::Discover(Random& random) const {
  privacy::UnmatchedCounts ending;
  for (size_t level = 0; level < ending.size(); ++level) {
    if (protocol::kLadder.at(level).LastOf(period_) == period_)
      ending.at(level) = unmatched_.at(level);
  }
  std::vector<protocol::CatalogEntry> all =
      privacy::DiscoverApplications(ending, matcher_, task_, random);
  all.insert(all.end(), discovered_.begin(), discovered_.end());
  return all;
}

void ClearAggregator::EndPeriod(std::span<const CohortResult> release,
                                std::vector<protocol::CatalogEntry> discovered) {
  const Router router(task_, period_, release);
  for (const auto& [subcohort, sum] : std::exchange(sums_, {})) {
    const std::optional<privacy::Subcohort> carried = router.RouteOf(subcohort).carried;
    if (!carried) continue;
    sums_[*carried].reports += sum.reports;
    AddInto(sums_[*carried].parts.application, sum.parts.application);
  }
  for (size_t level = 0; level < unmatched_.size(); ++level) {
    if (protocol::kLadder.at(level).LastOf(period_) == period_) unmatched_.at(level).clear();
  }
  if (discovered != discovered_) matcher_ = privacy::CatalogMatcher(named_, discovered);
  discovered_ = std::move(discovered);
  ++period_;
}

}  // namespace penrose::simulation
