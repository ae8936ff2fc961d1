#include "fleet/privacy/outlook.h"

#include <cmath>
#include <utility>

namespace penrose::privacy {
namespace {

using protocol::kLadder;

constexpr double kMeanJobSeconds = 4 * 3600;
// A job's GPUs report alike, so a count's variance is this many times its mean.
constexpr double kGpusPerJob = 4.3;
// The variance between jobs of the largest class's share, and the GPU-days that are drawn as one.
constexpr double kClassVariance = 0.1;
constexpr double kJobGpuDays = 3;

using ByLevel = std::array<double, kLadder.size()>;

double TracedJobsPerPeriod(const protocol::TaskParameters& task, const FleetModel& fleet) {
  return fleet.traced_share * fleet.load * static_cast<double>(task.period_seconds) /
         kMeanJobSeconds;
}

// The mean of a Poisson variable that is cut off at `most`.
double MeanUpTo(double mean, int64_t most) {
  double sum = 0;
  double above = 1;
  double exactly = std::exp(-mean);
  for (int64_t count = 1; count <= most; ++count) {
    sum += above -= exactly;
    exactly *= mean / static_cast<double>(count);
  }
  return sum;
}

// The fleet's traced reports that reach each level in one of its buckets.
ByLevel ReportsByLevel(const protocol::TaskParameters& task, const FleetModel& fleet) {
  ByLevel reports = {TracedReports(task, fleet)};
  const double of_new_job = -std::expm1(-TracedJobsPerPeriod(task, fleet));
  for (size_t level = 1; task.has_ladder() && level < kLadder.size(); ++level) {
    const auto [periods, most] = kLadder.at(level);
    reports.at(level) =
        static_cast<double>(fleet.gpus) * MeanUpTo(of_new_job * static_cast<double>(periods), most);
  }
  return reports;
}

// Square roots, since a count is skewed.
double ChanceToPass(const CountTest& test, double reports) {
  if (reports <= 0) return 0;
  const auto threshold = static_cast<double>(test.threshold);
  const double variance =
      (kGpusPerJob / 4) + (std::pow(static_cast<double>(test.sigma), 2) / (4 * threshold));
  return std::erfc((std::sqrt(threshold) - std::sqrt(reports)) / std::sqrt(2 * variance)) / 2;
}

// The chance that an application has a release after so many periods. One that is not in the
// catalog must first pass a test to be discovered, and then another in a later bucket.
double ChanceOfRelease(const ByLevel& chance_to_pass, int64_t periods, bool is_in_catalog) {
  double undiscovered = is_in_catalog ? 0 : 1;
  // Discovered and not released, by the last level whose current bucket it has been in whole.
  ByLevel waiting{};
  waiting.back() = 1 - undiscovered;
  double released = 0;
  for (protocol::Period period = 0; period < periods; ++period) {
    size_t ending = 0;
    while (ending + 1 < kLadder.size() && kLadder.at(ending + 1).LastOf(period) == period) ++ending;
    for (size_t level = 0; level <= ending; ++level) {
      for (double& chance : std::span(waiting).subspan(level)) {
        released += chance * chance_to_pass.at(level);
        chance *= 1 - chance_to_pass.at(level);
      }
    }
    double starting = 0;
    for (size_t level = 0; level <= ending; ++level) {
      starting += std::exchange(waiting.at(level), 0) + (undiscovered * chance_to_pass.at(level));
      undiscovered *= 1 - chance_to_pass.at(level);
    }
    waiting.at(ending) = starting;
  }
  return released;
}

std::optional<double> FleetError(const protocol::TaskParameters& task, const Noise& noise,
                                 const FleetModel& fleet, int64_t periods) {
  const double reports = TracedReports(task, fleet);
  const double released = ChanceToPass(noise.pool, reports) * static_cast<double>(periods);
  if (released < 1 && reports < static_cast<double>(noise.pool.threshold)) return std::nullopt;
  const double traced_periods = static_cast<double>(fleet.gpus) * fleet.load * fleet.traced_share;
  const double total = (task.has_ladder() ? traced_periods : reports) * released;
  const profile::Histogram& time = task.layout->Named("time");
  const double sigma = task.has_ladder() ? time.ToReports(noise.SigmaOf(time)) : ClassSigmaOf(task);
  const double traced_days =
      traced_periods * released * static_cast<double>(task.period_seconds) / protocol::kDaySeconds;
  return kZ95 * std::sqrt((released * std::pow(sigma / total, 2)) +
                          (kClassVariance * kJobGpuDays * (1 - fleet.traced_share) / traced_days));
}

}  // namespace

double TracedReports(const protocol::TaskParameters& task, const FleetModel& fleet) {
  const auto gpus = static_cast<double>(fleet.gpus);
  const double jobs = TracedJobsPerPeriod(task, fleet);
  if (task.has_ladder())
    return gpus * (1 - ((1 - (fleet.traced_share * fleet.load)) * std::exp(-jobs)));
  // The report's job is drawn among all, traced or not.
  return gpus * fleet.traced_share *
         (1 - ((1 - fleet.load) * std::exp(-jobs / fleet.traced_share)));
}

Outlook OutlookAfter(const protocol::TaskParameters& task, const FleetModel& fleet, int64_t days) {
  const Noise noise = Calibrate(task);
  const int64_t periods = days * protocol::kDaySeconds / task.period_seconds;
  const ByLevel reports = ReportsByLevel(task, fleet);
  const auto popularity = [&](int64_t rank) {
    return std::pow(static_cast<double>(rank), -fleet.zipf);
  };
  double total = 0;
  for (int64_t rank = 1; rank <= fleet.applications; ++rank) total += popularity(rank);
  // With very short periods, later buckets add next to nothing.
  const int64_t followed = std::min<int64_t>(periods, 3000);
  Outlook outlook{.days = days};
  if (periods > 0) outlook.fleet_error = FleetError(task, noise, fleet, periods);
  for (int64_t rank = 1; rank <= fleet.applications; ++rank) {
    const double share = popularity(rank) / total;
    const auto chance_of = [&](double part, bool is_in_catalog) {
      ByLevel chance_to_pass{};
      for (size_t level = 0; level < kLadder.size(); ++level)
        chance_to_pass.at(level) =
            ChanceToPass(noise.on_all_models.at(level), part * reports.at(level));
      return ChanceOfRelease(chance_to_pass, followed, is_in_catalog);
    };
    // In a task of version 1, an application is another one on each GPU model.
    const auto models = static_cast<double>(task.has_ladder() ? 1 : fleet.gpu_models);
    const auto on_any_model = [&](bool is_in_catalog) {
      return 1 - std::pow(1 - chance_of(share / models, is_in_catalog), models);
    };
    const double discovered = on_any_model(false);
    const double listed = on_any_model(true);
    outlook.applications += discovered;
    outlook.known_share += share * discovered;
    outlook.applications_with_catalog += listed;
    outlook.known_share_with_catalog += share * listed;
  }
  return outlook;
}

}  // namespace penrose::privacy
