#include "fleet/dashboard/results_json.h"

#include "common/base/text.h"
#include "fleet/profile/layout_json.h"
#include "fleet/roles/collector/bound.h"

namespace penrose::dashboard {
namespace {

Json PoolToJson(const collector::Pool& pool, const profile::Layout& layout) {
  Json json = FiguresToJson(pool, layout);
  for (const profile::Histogram& histogram : layout.histograms()) {
    Json& entry = json["histograms"][histogram.name] = DescribeHistogram(histogram);
    entry["measured_by"] = pool.MeasuredBy(histogram);
    entry["withheld"] =
        pool.withheld.contains(histogram.name) ? pool.withheld.at(histogram.name) : 0;
    entry["share"] = histogram.In(pool.shares);
    entry["error"] = histogram.In(pool.errors);
    entry["sum"] = histogram.In(pool.sums);
  }
  return json;
}

}  // namespace

Json FiguresToJson(const collector::Pool& pool, const profile::Layout& layout) {
  Json json = {{"name", pool.name},
               {"gpu", pool.gpu},
               {"reports", pool.reports},
               {"reports_error", pool.reports_error},
               {"released_periods", pool.periods},
               {"gpu_hours", pool.gpu_hours},
               {"gpu_hours_error", pool.gpu_hours_error},
               {"gpu_hours_share", pool.gpu_hours_share},
               {"gpu_hours_share_error", pool.gpu_hours_share_error}};
  for (const collector::FigureGroup& group : collector::kFigureGroups) {
    Json shares = Json::object();
    Json errors = Json::object();
    for (const auto& [name, share, error] : pool.*group.estimates) {
      shares[name] = share;
      errors[name] = error;
    }
    json[std::string(group.name)] = std::move(shares);
    json[fmt::format("{}_error", group.name)] = std::move(errors);
  }
  const collector::Bound bound = collector::BoundOf(pool.pressures);
  json["bound"] = bound.kind;
  json["bound_is_certain"] = bound.is_certain;
  for (const auto& [key, figure] : {std::pair("traced_share", pool.traced_share),
                                    {"confidential_share", ConfidentialShare(pool, layout)}}) {
    json[key] = figure ? Json(figure->share) : Json();
    json[fmt::format("{}_error", key)] = figure ? Json(figure->error) : Json();
  }
  return json;
}

std::string DescribePrivacy(const protocol::Task& task) {
  const protocol::TaskParameters& parameters = task.parameters();
  std::string text;
  if (parameters.guarantee) {
    text = fmt::format(
        "Noised sums over at least {}: differentially private for each GPU and period, at epsilon "
        "{} and delta {}.",
        Count(parameters.min_cohort, "report"), parameters.guarantee->epsilon,
        parameters.guarantee->delta);
  } else if (parameters.min_cohort > 1) {
    text = fmt::format(
        "Exact sums over at least {} reports. No noise is added, so this is not differentially "
        "private.",
        parameters.min_cohort);
  } else {
    text = "Plain fleet profile: no minimum cohort and no noise, so a figure may be one GPU's.";
  }
  if (parameters.needs_tokens) return text;
  return text +
         " Admission is open: anyone who has the task can pose as many GPUs, to fill a cohort or "
         "to spoil it.";
}

Json TaskToJson(const protocol::Task& task) {
  const std::optional<protocol::Guarantee>& guarantee = task.parameters().guarantee;
  return {{"id", ToHex(task.id())},
          {"layout", task.layout().name()},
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

Json QuarantinedToJson(std::span<const collector::Quarantined> sums) {
  Json json = Json::array();
  for (const collector::Quarantined& sum : sums) {
    json.push_back(
        {{"period", sum.period}, {"name", sum.name}, {"gpu", sum.gpu}, {"reason", sum.reason}});
  }
  return json;
}

Json ResultsToJson(const collector::Results& results) {
  const protocol::Task& task = results.task;
  Json json = {{"task", TaskToJson(task)},
               {"synthetic", results.synthetic},
               {"note", results.note},
               {"periods", PeriodsToJson(task, results.periods)},
               {"applications", Json::array()},
               {"fleet", PoolToJson(results.fleet, task.layout())},
               {"quarantined", QuarantinedToJson(results.quarantined)}};
  for (const collector::Pool& pool : results.applications)
    json["applications"].push_back(PoolToJson(pool, task.layout()));
  return json;
}

}  // namespace penrose::dashboard
