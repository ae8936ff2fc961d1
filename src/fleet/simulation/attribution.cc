#include "fleet/simulation/attribution.h"

#include <set>

#include "fleet/privacy/threshold.h"

namespace penrose::simulation {

void Attribution::Add(const protocol::Cohort& cohort, const ProgramKey& key, int64_t reports,
                      double gpu_ns) {
  const Source source(key.application, key.model);
  cohorts_[cohort][source] += {reports, gpu_ns};
  if (cohort.application != protocol::kUntracedApplication)
    matches_[source][cohort.application] += {reports, gpu_ns};
}

void Attribution::AssignDiscoveredIds() {
  std::map<protocol::ApplicationId, std::map<size_t, int64_t>> votes;
  for (const auto& [cohort, sources] : cohorts_) {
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

void Attribution::Release(std::span<const collector::CohortResult> results) {
  AssignDiscoveredIds();
  std::set<protocol::Cohort> released;
  for (const collector::CohortResult& result : results) released.insert(result.cohort);
  for (const auto& [cohort, sources] : cohorts_) {
    const std::optional<size_t> application =
        released.contains(cohort) ? ApplicationOf(cohort.application) : std::nullopt;
    std::string outcome =
        cohort.application == protocol::kUntracedApplication ? "untraced" : "other";
    if (!released.contains(cohort) && !released.contains(privacy::PoolOf(cohort)))
      outcome = "withheld";
    for (const auto& [source, amount] : sources) {
      if (application) outcome = application == source.first ? "named" : "misnamed";
      released_ns_[outcome] += amount.gpu_ns;
    }
  }
  cohorts_.clear();
}

Json Attribution::Accuracy(const Applications& applications) const {
  Amount all;
  // For each original with its variations: the time that is right, and all of it.
  std::vector<std::pair<double, double>> families(applications.originals());
  std::map<std::string, Amount> outcomes = {{"right", {}}, {"wrong", {}}, {"unmatched", {}}};
  std::set<size_t> split;
  // By application: its reports under another's id, less those under its own.
  std::map<size_t, int64_t> excess_wrong_reports;
  for (const auto& [source, amounts] : matches_) {
    int64_t own_ids = 0;
    auto& [right_ns, family_ns] = families[source.first % families.size()];
    for (const auto& [id, amount] : amounts) {
      const std::optional<size_t> application = ApplicationOf(id);
      all += amount;
      family_ns += amount.gpu_ns;
      if (application == source.first) {
        right_ns += amount.gpu_ns;
        outcomes["right"] += amount;
        excess_wrong_reports[source.first] -= amount.reports;
        ++own_ids;
      } else {
        outcomes[application ? "wrong" : "unmatched"] += amount;
        excess_wrong_reports[source.first] += application ? amount.reports : 0;
      }
    }
    if (own_ids > 1) split.insert(source.first);
  }
  Json accuracy = {{"reports", all.reports}};
  for (const auto& [name, amount] : outcomes) {
    accuracy["by_time"][name] = ShareOf(amount.gpu_ns, all.gpu_ns);
    accuracy["by_reports"][name] =
        ShareOf(static_cast<double>(amount.reports), static_cast<double>(all.reports));
  }
  accuracy["applications_traced"] = excess_wrong_reports.size();
  accuracy["split_applications"] = split.size();
  accuracy["merged_applications"] = std::ranges::count_if(
      excess_wrong_reports, [](const auto& entry) { return entry.second > 0; });
  for (size_t i = 0; i < families.size(); ++i) {
    accuracy["by_original"].push_back({{"name", applications.NameOf(i)},
                                       {"right", ShareOf(families[i].first, families[i].second)}});
  }
  return accuracy;
}

Json Attribution::GpuTime(double total_ns) const {
  Json shares;
  double lost_ns = total_ns;
  for (const char* const outcome : {"named", "misnamed", "other", "untraced", "withheld"}) {
    const double ns = released_ns_.contains(outcome) ? released_ns_.at(outcome) : 0;
    shares[outcome] = ShareOf(ns, total_ns);
    lost_ns -= ns;
  }
  shares["lost"] = ShareOf(std::max(lost_ns, 0.0), total_ns);
  return shares;
}

}  // namespace penrose::simulation
