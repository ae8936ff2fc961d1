#include "fleet/simulation/costs.h"

#include "fleet/ohttp/encapsulation.h"
#include "fleet/protocol/gateway_request.h"
#include "fleet/protocol/report.h"
#include "fleet/protocol/token.h"

namespace penrose::simulation {
namespace {

// Seconds of one core, from docs/benchmarks.md. A report of the compact layout takes less.
constexpr double kAcceptSeconds = 0.0004;
constexpr double kAcceptShareSeconds = 0.00065;
constexpr double kHelpSeconds = 0.0005;
constexpr double kIssueSeconds = 0.0006;

double PerDay(const Scenario& scenario, int64_t count) {
  return static_cast<double>(count) * protocol::kDaySeconds /
         static_cast<double>(scenario.periods * scenario.task.period_seconds);
}

// Of a request and its answer, by making them.
std::pair<size_t, size_t> MessageBytes(const Scenario& scenario) {
  SeededRandom random(1);
  const protocol::Report report = protocol::BlankReport(scenario.task);
  const ohttp::Gateway gateway(1, SecretBytes(random.Draw(crypto::kHpkeKeyBytes)));
  const ohttp::Exchange exchange =
      ohttp::Encapsulate(gateway.config(), ohttp::Encode(protocol::ReportRequest(report.Encode())));
  return {exchange.request.size(),
          exchange.response_key.Seal(Bytes(protocol::kAcknowledgementBytes), random).size()};
}

}  // namespace

void Usage::AddRelease(const protocol::TaskParameters& task, size_t stored_sums,
                       std::span<const collector::CohortResult> results) {
  size_t bytes = 0;
  const auto add = [&](const profile::Layout& layout) {
    const schemes::Costs costs = task.scheme->costs(layout);
    bytes += costs.released_bytes;
    released_blocks += static_cast<int64_t>(costs.blocks);
  };
  for (const collector::CohortResult& result : results) {
    if (!result.sums.empty()) add(*task.layout);
    if (!result.application_sums.empty()) add(*task.layout->application_part());
  }
  stored_cohorts = std::max(stored_cohorts, static_cast<int64_t>(stored_sums));
  released_cohorts = std::max(released_cohorts, std::ssize(results));
  release_bytes = std::max(release_bytes, bytes);
}

Traffic TrafficOf(const Scenario& scenario, const Usage& usage) {
  const auto [request, answer] = MessageBytes(scenario);
  const int64_t reports = scenario.gpus * scenario.periods;
  const size_t token =
      scenario.task.needs_tokens ? protocol::kTokenRequestBytes + crypto::kRsaBytes : 0;
  const double per_day =
      PerDay(scenario, static_cast<int64_t>((usage.requests * request) + (usage.arrivals * answer) +
                                            (reports * token)));
  return {.reports = reports,
          .counted = usage.delivered,
          .lost = reports - usage.delivered,
          .requests = usage.requests,
          .repeated = usage.arrivals - usage.delivered,
          .request_bytes = request,
          .bytes_per_gpu_day = per_day / static_cast<double>(scenario.gpus),
          .bytes_per_second = per_day / protocol::kDaySeconds};
}

ServerCosts ServerCostsOf(const Scenario& scenario, const Usage& usage) {
  const schemes::Costs costs = scenario.task.scheme->costs(*scenario.task.layout);
  const double blocks = PerDay(scenario, usage.released_blocks);
  const size_t keys =
      sizeof(protocol::ReportId) + (scenario.task.needs_tokens ? sizeof(protocol::TokenNonce) : 0);
  const bool has_helper = scenario.task.has_helper();
  const double arrivals = PerDay(scenario, usage.arrivals);
  const double noising = scenario.task.guarantee ? blocks * costs.noise_seconds_per_block : 0;
  return {
      .reports_per_second = arrivals / protocol::kDaySeconds,
      .stored_cohorts = usage.stored_cohorts,
      .released_cohorts = usage.released_cohorts,
      .stored_bytes =
          (usage.stored_cohorts * costs.released_bytes / scenario.task.scheme->parties()) +
          (scenario.gpus * keys),
      .release_bytes = usage.release_bytes,
      .core_seconds_per_day = {
          .issuer = scenario.task.needs_tokens
                        ? PerDay(scenario, scenario.gpus * scenario.periods) * kIssueSeconds
                        : 0,
          .aggregator = (arrivals * (has_helper ? kAcceptShareSeconds : kAcceptSeconds)) + noising,
          .helper = has_helper ? (arrivals * kHelpSeconds) + noising : 0,
          .collector = blocks * costs.open_seconds_per_block}};
}

}  // namespace penrose::simulation
