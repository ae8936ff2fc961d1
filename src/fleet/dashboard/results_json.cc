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

}  // namespace

Json SourceToJson(const protocol::Task& task, const collector::Provenance& provenance) {
  return {
      {"task", TaskToJson(task)}, {"synthetic", provenance.synthetic}, {"note", provenance.note}};
}

Json SpanToJson(const protocol::Task& task, std::span<const protocol::Period> periods) {
  if (periods.empty()) return nullptr;
  return {{"start", FormatUtc(task.StartOf(periods.front()))},
          {"end", FormatUtc(task.StartOf(periods.back() + 1))},
          {"last_period", periods.back()},
          {"periods", periods.size()},
          {"missing", periods.back() - periods.front() + 1 - std::ssize(periods)}};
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

Json PoolToJson(const collector::Pool& pool, const profile::Layout& layout) {
  const collector::Pool valid = WithValidShares(pool, layout);
  const auto shown = [](const std::vector<collector::Estimate>& estimates) {
    Json shares;
    for (const collector::Estimate& estimate : estimates) shares[estimate.name] = estimate.share;
    return shares;
  };
  Json json = PoolTable(layout).ToJson(pool);
  json["time_by_class_shown"] = shown(valid.time_by_class);
  json["time_by_family_shown"] = shown(valid.time_by_family);
  json["histograms"] = HistogramsToJson(pool, layout);
  return json;
}

Json OutlineToJson(const collector::Results& results) {
  const profile::Layout& layout = results.task.layout();
  Json models = Json::array();
  for (const collector::Pool& pool : results.by_gpu) models.push_back(PoolToJson(pool, layout));
  Json json = SourceToJson(results.task, results.provenance);
  json.update({{"periods", PeriodsToJson(results.task, results.periods)},
               {"applications", Json::array()},
               {"fleet", PoolToJson(results.fleet, layout)},
               {"gpu_models", std::move(models)},
               {"quarantined", QuarantinedToJson(results.quarantined)}});
  if (results.rejected) json["rejected"] = *results.rejected;
  return json;
}

}  // namespace penrose::dashboard
