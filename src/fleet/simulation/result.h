#pragma once

#include "fleet/simulation/scenario.h"

// What a simulation finds. docs/operator/simulation.md explains each figure, and result_json.cc
// gives each its key.
namespace penrose::simulation {

// Empty if there is nothing to take a share of.
using Share = std::optional<double>;

inline Share ShareOf(double part, double whole) {
  return whole > 0 ? Share(part / whole) : std::nullopt;
}

struct WorkloadCounts {
  // 0 if the programs were made up.
  size_t traces = 0;
  size_t originals = 0;
  // Left out because the scenario has fewer applications.
  size_t unused_originals = 0;
  size_t synthetic_variations = 0;
};

// Whether reports matched their own application, another, or none.
struct MatchShares {
  Share right;
  Share wrong;
  Share unmatched;
};

// An original application, together with its variations.
struct OriginalAttribution {
  std::string name;
  // The share of their traced time that matched the right application.
  Share right;
};

// Of the reports that have a fingerprint.
struct AttributionResult {
  int64_t reports = 0;
  MatchShares by_time;
  MatchShares by_reports;
  int64_t applications_traced = 0;
  // Those that have several ids on one GPU model.
  int64_t split_applications = 0;
  // Those whose reports match another application more often than their own.
  int64_t merged_applications = 0;
  std::vector<OriginalAttribution> by_original;
};

// What became of a GPU's active time.
enum class TimeOutcome : uint8_t { kNamed, kMisnamed, kOther, kUntraced, kWithheld, kLost };
constexpr auto kTimeOutcomeNames =
    std::to_array<std::string_view>({"named", "misnamed", "other", "untraced", "withheld", "lost"});

struct GpuTimeShares {
  std::array<Share, kTimeOutcomeNames.size()> by_outcome;

  Share Of(TimeOutcome outcome) const { return by_outcome.at(static_cast<size_t>(outcome)); }
};

struct CoveragePoint {
  double hours = 0;
  // Of the applications, those covered by then.
  double share = 0;
};

struct CoverageResult {
  // Empty if the fleet was not covered in the time followed.
  std::optional<double> hours_to_cover;
  double hours_followed = 0;
  double share = 0;
  double share_in_24_hours = 0;
  std::vector<CoveragePoint> curve;
};

// A class's true share of time, beside the collector's estimate and its error bar.
struct ClassAccuracy {
  std::string name;
  double truth = 0;
  double share = 0;
  double error = 0;
};

// How far an estimate is from the truth. Both errors are empty if no report measured it.
struct EstimateErrors {
  int64_t reports = 0;
  // The largest difference in any class's share of time, and in any bin of kernel durations, as
  // they are shown.
  std::optional<double> class_error;
  std::optional<double> duration_error;
  std::optional<double> family_error;
  std::vector<ClassAccuracy> classes;
};

struct CohortErrors {
  size_t application = 0;
  std::string name;
  std::string gpu;
  EstimateErrors errors;
};

// One simulated application, on all GPU models.
struct ApplicationAccuracy {
  // Of all GPU time.
  double true_share = 0;
  bool released = false;
  // The rest is empty unless it was released. The collector's estimate of that share, and its
  // error.
  std::optional<double> share;
  std::optional<double> share_error;
  std::optional<double> class_error;
};

struct AccuracyResult {
  std::vector<ApplicationAccuracy> applications;
  // The share of the GPU time so far that belongs to a released application, after each period.
  std::vector<double> known_by_period;
  // The released applications' class errors, averaged by their time.
  std::optional<double> application_error;
  // How often the 95% bars of their classes hold the truth.
  Share application_bars_hold;
  EstimateErrors fleet;
  // The released cohorts of named applications, and their median.
  std::vector<CohortErrors> cohorts;
  std::optional<double> median_class_error;

  double known_share() const { return known_by_period.empty() ? 0 : known_by_period.back(); }
};

struct Overhead {
  // Of GPU time, at the costs that the budget assumes.
  Share share;
  double jobs_traced = 0;
};

// Bytes are counted without TLS and HTTP.
struct Traffic {
  int64_t reports = 0;
  int64_t counted = 0;
  int64_t lost = 0;
  int64_t requests = 0;
  // Requests that arrived for a report that had been counted already.
  int64_t repeated = 0;
  size_t request_bytes = 0;
  double bytes_per_gpu_day = 0;
  double bytes_per_second = 0;
};

struct CoreSeconds {
  double issuer = 0;
  double aggregator = 0;
  double helper = 0;
  double collector = 0;
};

struct ServerCosts {
  double reports_per_second = 0;
  // These four are for the largest period.
  int64_t stored_cohorts = 0;
  int64_t released_cohorts = 0;
  size_t stored_bytes = 0;
  size_t release_bytes = 0;
  CoreSeconds core_seconds_per_day;
};

struct SimulationResult {
  Scenario scenario;
  WorkloadCounts workloads;
  // With encryption, the decrypted slots that were compared with sums made in the clear.
  int64_t slots_verified = 0;
  AttributionResult attribution;
  CoverageResult coverage;
  double gpu_hours = 0;
  GpuTimeShares gpu_time;
  AccuracyResult histograms;
  Overhead overhead;
  Traffic traffic;
  ServerCosts servers;
};

}  // namespace penrose::simulation
