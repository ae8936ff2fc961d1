#include "common/net/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include "common/base/clock.h"

namespace penrose::net {
namespace {

// The registry answers a name that it knows with the family that it has.
template <typename Builder>
auto& FamilyOf(Builder builder, const Metric& metric, prometheus::Registry& registry) {
  return builder.Name(metric.name).Help(metric.help).Register(registry);
}

}  // namespace

Metrics::Metrics() : registry_(std::make_unique<prometheus::Registry>()) {}

Metrics::~Metrics() = default;

void Metrics::Add(const Metric& counter, const Labels& labels, double amount) {
  FamilyOf(prometheus::BuildCounter(), counter, *registry_).Add(labels).Increment(amount);
}

void Metrics::Set(const Metric& gauge, double value, const Labels& labels) {
  FamilyOf(prometheus::BuildGauge(), gauge, *registry_).Add(labels).Set(value);
}

void Metrics::Observe(const Metric& histogram, const Labels& labels, int64_t duration_ns) {
  static const std::vector<double> bounds = {0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10};
  FamilyOf(prometheus::BuildHistogram(), histogram, *registry_)
      .Add(labels, bounds)
      .Observe(static_cast<double>(duration_ns) / kSecondNs);
}

std::string Metrics::ToText() const {
  return prometheus::TextSerializer().Serialize(registry_->Collect());
}

}  // namespace penrose::net
