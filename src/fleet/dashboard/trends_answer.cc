#include "fleet/dashboard/answers.h"
#include "fleet/dashboard/results_json.h"
#include "fleet/roles/collector/valid_shares.h"

namespace penrose::dashboard {
namespace {

constexpr size_t kMostSteps = 12;

// A null model stands for all. What is not listed is shown as 0, unless its group is null.
Json RowToJson(const collector::Pool& pool, const Json& gpu, const profile::Layout& layout) {
  const collector::Pool shown = WithValidShares(pool, layout);
  Json row = {{"gpu", gpu}};
  for (const collector::FigureGroup& group : collector::kFigureGroups) {
    if (group.estimates == &collector::Pool::pressures) continue;
    Json figures = (shown.*group.estimates).empty() ? Json() : Json::object();
    for (const auto& [name, share, error] : shown.*group.estimates) {
      if (share > 0) figures[name] = {{"value", share}, {"error", error}};
    }
    row[std::string(group.name)] = std::move(figures);
  }
  return row;
}

}  // namespace

Json TrendsToJson(const collector::Archive& archive, std::span<const protocol::Period> periods) {
  // The fleet's shares come from fleet parts alone, and most sums have none.
  collector::Archive fleet_parts = archive;
  fleet_parts.results_of = [&](protocol::Period period) {
    std::vector<collector::CohortResult> results = archive.results_of(period);
    std::erase_if(results, [](const collector::CohortResult& one) { return one.sums.empty(); });
    return results;
  };
  const size_t count = std::min(periods.size(), kMostSteps);
  Json steps = Json::array();
  for (size_t step = 0; step < count; ++step) {
    const auto start_of = [&](size_t i) {
      return periods.begin() + static_cast<ptrdiff_t>(i * periods.size() / count);
    };
    const collector::Results results =
        PoolResults(fleet_parts, {start_of(step), start_of(step + 1)});
    Json rows = Json::array({RowToJson(results.fleet, {}, archive.task.layout())});
    for (const collector::Pool& pool : results.by_gpu)
      rows.push_back(RowToJson(pool, pool.gpu, archive.task.layout()));
    steps.push_back(
        {{"span", SpanToJson(archive.task, results.periods)}, {"rows", std::move(rows)}});
  }
  return steps;
}

}  // namespace penrose::dashboard
