#pragma once

#include <map>
#include <memory>
#include <string>

namespace prometheus {
class Registry;
}

namespace penrose::net {

struct Metric {
  const char* name;
  const char* help;
};

constexpr const char* kMetricsMediaType = "text/plain; version=0.0.4; charset=utf-8";

// Figures for Prometheus. Thread-safe.
//
// The labels of a server's own take only words from the source code: never a cohort, a sender or a
// part of a request.
class Metrics {
 public:
  using Labels = std::map<std::string, std::string>;

  Metrics();
  ~Metrics();

  void Add(const Metric& counter, const Labels& labels = {}, double amount = 1);
  void Set(const Metric& gauge, double value, const Labels& labels = {});
  void Observe(const Metric& histogram, const Labels& labels, int64_t duration_ns);

  // In the text exposition format, version 0.0.4.
  std::string ToText() const;

 private:
  std::unique_ptr<prometheus::Registry> registry_;
};

}  // namespace penrose::net
