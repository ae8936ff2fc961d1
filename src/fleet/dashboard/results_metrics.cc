#include "fleet/dashboard/results_metrics.h"

#include "common/net/metrics.h"
#include "fleet/roles/collector/bound.h"

namespace penrose::dashboard {
namespace {

using Labels = net::Metrics::Labels;

// Each has up to about 150 series.
constexpr size_t kMostMetricRows = 100;

class Gauges {
 public:
  void Set(const std::string& name, const std::string& help, double value,
           const Labels& labels = {}) {
    metrics_.Set({("penrose_" + name).c_str(), help.c_str()}, value, labels);
  }

  void SetPool(const std::string& subject, const collector::Pool& pool,
               const profile::Layout& layout, const Labels& labels) {
    const auto set = [&](std::string_view figure, const std::string& help, double value,
                         double error, Labels more = {}) {
      const std::string name = fmt::format("{}_{}", subject, figure);
      more.insert(labels.begin(), labels.end());
      Set(name, help, value, more);
      Set(name + "_error", "The 95% half-width of penrose_" + name + ".", error, more);
    };
    set("gpus", "The reports of an average period that released any.",
        pool.PerPeriod(static_cast<double>(pool.reports)), pool.PerPeriod(pool.reports_error));
    set("gpu_time_ratio", "The share of the fleet's GPU-hours.", pool.gpu_hours_share,
        pool.gpu_hours_share_error);
    set("gpu_seconds", "GPU time in the pooled periods.", 3600 * pool.gpu_hours,
        3600 * pool.gpu_hours_error);
    if (pool.speed) {
      set("launches_per_second", "The geometric mean of its GPUs' rates of work.",
          pool.speed->launches_per_s, pool.speed->error);
    }
    for (const collector::FigureGroup& group : collector::kFigureGroups) {
      if (group.estimates == &collector::Pool::time_by_family && subject != "fleet") continue;
      for (const auto& [name, share, error] : pool.*group.estimates) {
        set(fmt::format("{}_ratio", group.member_noun), std::string(group.meaning), share, error,
            {{std::string(group.member_noun), name}});
      }
    }
    for (const profile::Histogram& histogram : layout.histograms()) {
      const std::string& name = histogram.name;
      if (name != "time" && name != "dram" && name != "tensor") continue;
      Labels more = labels;
      more.emplace("histogram", name);
      Set(subject + "_measured_gpus", "Of the GPUs, those that measured a histogram.",
          pool.PerPeriod(static_cast<double>(pool.MeasuredBy(histogram))), more);
    }
  }

  std::string ToText() const { return metrics_.ToText(); }

 private:
  net::Metrics metrics_;
};

}  // namespace

std::string ResultsToMetrics(const collector::Results& results) {
  const protocol::TaskParameters& task = results.task.parameters();
  const size_t rows = std::min(results.applications.size(), kMostMetricRows);
  Gauges gauges;
  gauges.Set("results_info", "The task that the results are of.", 1,
             {{"task", protocol::ShortId(results.task.id())},
              {"layout", task.layout->name()},
              {"min_cohort", std::to_string(task.min_cohort)},
              {"epsilon", task.guarantee ? fmt::format("{}", task.guarantee->epsilon) : "off"}});
  gauges.Set("results_periods", "The periods that are pooled.",
             static_cast<double>(results.periods.size()));
  gauges.Set("results_quarantined", "Sums in them that no honest cohort could produce.",
             static_cast<double>(results.quarantined.size()));
  gauges.Set("results_omitted", "Applications too small to have series of their own.",
             static_cast<double>(results.applications.size() - rows));
  if (results.periods.empty()) return gauges.ToText();
  gauges.Set("results_end_timestamp_seconds", "When the last pooled period ended.",
             static_cast<double>(results.task.StartOf(results.periods.back() + 1)));
  gauges.SetPool("fleet", results.fleet, *task.layout, {});
  for (const collector::Pool& pool : std::span(results.applications).first(rows)) {
    Labels labels = {{"application", pool.name}, {"gpu", pool.gpu}};
    gauges.SetPool("application", pool, *task.layout, labels);
    const collector::Bound bound = collector::BoundOf(pool.pressures);
    labels.emplace("bound", NameOf(bound.kind));
    gauges.Set("application_bound", "1 if the verdict is certain, and else 0.",
               bound.is_certain ? 1 : 0, labels);
  }
  return gauges.ToText();
}

}  // namespace penrose::dashboard
