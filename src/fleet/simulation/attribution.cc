#include "fleet/simulation/attribution.h"

#include <set>

namespace penrose::simulation {

void Attribution::Add(const privacy::Subcohort& subcohort, const ProgramKey& key, int64_t reports,
                      double gpu_ns) {
  const Source source(key.application, key.model);
  const protocol::Cohort& cohort = subcohort.cohort;
  cohorts_[subcohort][source] += {reports, gpu_ns};
  if (cohort.application != protocol::kUntracedApplication)
    matches_[source][cohort.application] += {reports, gpu_ns};
}

void Attribution::AssignDiscoveredIds() {
  std::map<protocol::ApplicationId, std::map<size_t, int64_t>> votes;
  for (const auto& [subcohort, sources] : cohorts_) {
    const protocol::Cohort& cohort = subcohort.cohort;
    if (protocol::IsReserved(cohort.application) ||
        applications_by_id_.contains(cohort.application))
      continue;
    for (const auto& [source, amount] : sources)
      votes[cohort.application][source.first] += amount.reports;
  }
  for (const auto& [id, reports] : votes)
    applications_by_id_[id] =
        std::ranges::max_element(reports, {}, [](const auto& vote) { return vote.second; })->first;
}

std::optional<size_t> Attribution::ApplicationOf(const protocol::ApplicationId& id) const {
  const auto found = applications_by_id_.find(id);
  return found != applications_by_id_.end() ? std::optional(found->second) : std::nullopt;
}

void Attribution::Release(const Router& router) {
  AssignDiscoveredIds();
  auto pending = std::exchange(carried_, {});
  for (const auto& [subcohort, sources] : std::exchange(cohorts_, {})) {
    TimeOutcome outcome = subcohort.cohort.application == protocol::kUntracedApplication
                              ? TimeOutcome::kUntraced
                              : TimeOutcome::kOther;
    if (router.RouteOf(subcohort).fleet == nullptr) outcome = TimeOutcome::kWithheld;
    for (const auto& [source, amount] : sources) {
      ns_by_outcome_[outcome] += amount.gpu_ns;
      pending[subcohort][{source.first, outcome}] += amount.gpu_ns;
    }
  }
  for (const auto& [subcohort, times] : pending) {
    const Route route = router.RouteOf(subcohort);
    for (const auto& [key, gpu_ns] : times) {
      if (route.carried) carried_[*route.carried][key] += gpu_ns;
      if (route.application == nullptr) continue;
      const auto& [application, so_far] = key;
      const bool is_right = ApplicationOf(subcohort.cohort.application) == application;
      ns_by_outcome_[so_far] = std::max(ns_by_outcome_[so_far] - gpu_ns, 0.0);
      ns_by_outcome_[is_right ? TimeOutcome::kNamed : TimeOutcome::kMisnamed] += gpu_ns;
    }
  }
}

AttributionResult Attribution::Result(const Applications& applications) const {
  Amount all;
  Amount right;
  Amount wrong;
  Amount unmatched;
  // By original, with its variations: the time that matched rightly, and all traced time.
  std::vector<std::pair<double, double>> originals(applications.originals());
  std::set<size_t> split;
  // By application: its reports under another's id, minus those under its own.
  std::map<size_t, int64_t> excess_wrong_reports;
  for (const auto& [source, amounts] : matches_) {
    int64_t own_ids = 0;
    int64_t& excess = excess_wrong_reports[source.first];
    auto& [right_ns, traced_ns] = originals[source.first % originals.size()];
    for (const auto& [id, amount] : amounts) {
      const std::optional<size_t> application = ApplicationOf(id);
      all += amount;
      traced_ns += amount.gpu_ns;
      if (!application) {
        unmatched += amount;
      } else if (application == source.first) {
        right += amount;
        right_ns += amount.gpu_ns;
        excess -= amount.reports;
        ++own_ids;
      } else {
        wrong += amount;
        excess += amount.reports;
      }
    }
    if (own_ids > 1) split.insert(source.first);
  }
  const auto shares_by = [&](auto measure) {
    const auto share = [&](const Amount& part) {
      return ShareOf(static_cast<double>(part.*measure), static_cast<double>(all.*measure));
    };
    return MatchShares{share(right), share(wrong), share(unmatched)};
  };
  AttributionResult result{
      .reports = all.reports,
      .by_time = shares_by(&Amount::gpu_ns),
      .by_reports = shares_by(&Amount::reports),
      .applications_traced = std::ssize(excess_wrong_reports),
      .split_applications = std::ssize(split),
      .merged_applications = std::ranges::count_if(
          excess_wrong_reports, [](const auto& entry) { return entry.second > 0; })};
  for (size_t i = 0; i < originals.size(); ++i) {
    result.by_original.push_back(
        {applications.NameOf(i), ShareOf(originals[i].first, originals[i].second)});
  }
  return result;
}

GpuTimeShares Attribution::GpuTime(double total_ns) const {
  GpuTimeShares shares;
  shares.by_outcome.fill(ShareOf(0, total_ns));
  const auto set = [&](TimeOutcome outcome, double ns) {
    shares.by_outcome.at(static_cast<size_t>(outcome)) = ShareOf(ns, total_ns);
  };
  double lost_ns = total_ns;
  for (const auto& [outcome, ns] : ns_by_outcome_) {
    set(outcome, ns);
    lost_ns -= ns;
  }
  set(TimeOutcome::kLost, std::max(lost_ns, 0.0));
  return shares;
}

}  // namespace penrose::simulation
