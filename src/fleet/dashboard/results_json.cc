#include "fleet/dashboard/results_json.h"

#include "fleet/dashboard/pool_table.h"
#include "fleet/dashboard/results_text.h"
#include "fleet/profile/layout_json.h"
#include "fleet/roles/collector/valid_shares.h"

namespace penrose::dashboard {
namespace {

Json HistogramsToJson(const collector::Pool& pool, const profile::Layout& layout) {
  Json histograms;
  for (const profile::Histogram& histogram : layout.histograms()) {
    Json& entry = histograms[histogram.name] = DescribeHistogram(histogram);
    entry.update({{"measured_by", pool.MeasuredBy(histogram)},
                  {"withheld",
                   pool.withheld.contains(histogram.name) ? pool.withheld.at(histogram.name) : 0},
                  {"share", histogram.In(pool.shares)},
                  {"error", histogram.In(pool.errors)},
                  {"sum", histogram.In(pool.sums)}});
    // Readers of version 1 tasks rely on zeros here, beside a "measured_by" of 0.
    if (pool.MeasuredBy(histogram) == 0 && layout.uses_dictionary())
      entry["share"] = entry["error"] = Json::array();
  }
  return histograms;
}

}  // namespace

Json TaskToJson(const protocol::Task& task) {
  const std::optional<protocol::Guarantee>& guarantee = task.parameters().guarantee;
  return {{"id", ToHex(task.id())},
          {"version", task.parameters().version()},
          {"layout", task.layout().name()},
          {"scheme", task.parameters().scheme->name},
          {"period_seconds", task.parameters().period_seconds},
          {"min_cohort", task.parameters().min_cohort},
          {"epsilon", guarantee ? Json(guarantee->epsilon) : Json()},
          {"delta", guarantee ? Json(guarantee->delta) : Json()},
          {"admission", task.parameters().needs_tokens ? "tokens" : "open"},
          {"privacy", DescribePrivacy(task)}};
}

Json PeriodsToJson(const protocol::Task& task, std::span<const protocol::Period> periods) {
  Json json = Json::array();
  for (const protocol::Period period : periods) {
    json.push_back({{"period", period},
                    {"start", FormatUtc(task.StartOf(period))},
                    {"end", FormatUtc(task.StartOf(period + 1))}});
  }
  return json;
}

Json QuarantinedToJson(const std::vector<collector::Quarantined>& sums) {
  using collector::Quarantined;
  return present::Table<Quarantined>()
      .Add("period", "", &Quarantined::period)
      .Add("name", "", &Quarantined::name)
      .Add("gpu", "", &Quarantined::gpu)
      .Add("reason", "", &Quarantined::reason)
      .ToJson(sums);
}

Json ResultsToJson(const collector::Results& results) {
  const protocol::Task& task = results.task;
  const profile::Layout& layout = task.layout();
  const auto shown = [&layout](std::vector<collector::Estimate> collector::Pool::* group) {
    return [&layout, group](const collector::Pool& pool) {
      Json shares;
      if ((pool.*group).empty()) return shares;
      const collector::Pool valid = WithValidShares(pool, layout);
      for (const collector::Estimate& estimate : valid.*group)
        shares[estimate.name] = estimate.share;
      return shares;
    };
  };
  const auto pools = PoolTable(layout)
                         .Add("time_by_class_shown", "", shown(&collector::Pool::time_by_class))
                         .Add("time_by_family_shown", "", shown(&collector::Pool::time_by_family))
                         .Add("histograms", "", [&layout](const collector::Pool& pool) {
                           return HistogramsToJson(pool, layout);
                         });
  Json json = {{"task", TaskToJson(task)},
               {"synthetic", results.synthetic},
               {"note", results.note},
               {"periods", PeriodsToJson(task, results.periods)},
               {"applications", pools.ToJson(results.applications)},
               {"fleet", pools.ToJson(results.fleet)},
               {"gpu_models", pools.ToJson(results.by_gpu)},
               {"quarantined", QuarantinedToJson(results.quarantined)}};
  if (results.rejected) json["rejected"] = *results.rejected;
  return json;
}

}  // namespace penrose::dashboard
