#include "fleet/roles/collector/archive.h"

#include <cmath>

#include "fleet/privacy/calibration.h"
#include "fleet/profile/figures.h"

namespace penrose::collector {
namespace {

// An application is readable if the error of a class's share is at most this.
constexpr double kReadableError = 0.02;
// The share of the reports whose applications must be readable.
constexpr double kReadablePart = 0.8;
// Two, so that there is something to compare. The upper limits keep a page quick and recent.
constexpr size_t kLeastPeriods = 2;
constexpr size_t kMostPeriods = 500;
constexpr int64_t kMostSeconds = 90 * protocol::kDaySeconds;
constexpr int64_t kMostSums = 100'000;

struct Counts {
  double reports = 0;
  double sums = 0;
};

// `class_error` is the error of one class in one sum, counted in reports.
bool IsReadable(const std::map<std::string, Counts>& applications, double class_error) {
  double reports = 0;
  double readable = 0;
  for (const auto& [name, counts] : applications) {
    reports += counts.reports;
    if (class_error * std::sqrt(counts.sums) <= kReadableError * counts.reports)
      readable += counts.reports;
  }
  // Each report is of one drawn application, so even exact sums of a few are a poor sample.
  return reports * kReadableError * kReadableError >= 1 && readable >= kReadablePart * reports;
}

// The start of the latest longest bucket that has ended. Most applications are named only by sums
// that cover a whole such bucket.
protocol::Period LatestStartFor(const Archive& archive) {
  if (!archive.task.parameters().has_ladder() || archive.periods.empty()) return INT64_MAX;
  const protocol::Bucket& longest = protocol::kLadder.back();
  return longest.FirstOf(archive.periods.back() + 1) - longest.periods;
}

}  // namespace

Archive Archive::Of(const protocol::Task& task, Store& store, Provenance provenance) {
  return {task,
          store.Names(),
          store.Periods(),
          [&store](protocol::Period period) { return store.ResultsOf(period); },
          store.FormerNames(),
          std::move(provenance)};
}

std::string Archive::NameOf(const protocol::ApplicationId& id) const {
  const auto named = names.find(id);
  return named != names.end() ? named->second : protocol::DefaultName(id);
}

std::vector<protocol::Period> ReadablePeriods(const Archive& archive) {
  const size_t bins_per_class =
      profile::ClassesOf(archive.task.layout().Named("time"))[0].factors_by_bin.size();
  const double class_error = privacy::kZ95 * privacy::ClassSigmaOf(archive.task.parameters()) *
                             std::sqrt(static_cast<double>(bins_per_class));
  std::map<std::string, Counts> applications;
  const protocol::Period latest_start = LatestStartFor(archive);
  int64_t sums = 0;
  auto first = archive.periods.end();
  for (size_t taken = 0; first != archive.periods.begin(); ++taken) {
    const int64_t seconds =
        archive.task.StartOf(archive.periods.back() + 1) - archive.task.StartOf(*(first - 1));
    const bool is_full = taken == kMostPeriods || sums >= kMostSums || seconds > kMostSeconds;
    if (taken >= kLeastPeriods &&
        (is_full || (*(first - 1) < latest_start && IsReadable(applications, class_error))))
      break;
    for (const CohortResult& result : archive.results_of(*--first)) {
      const protocol::ApplicationId& id = result.cohort.application;
      ++sums;
      if (!result.quarantine.empty() || result.is_count_only() || !protocol::IsTraced(id)) continue;
      Counts& counts = applications[archive.NameOf(id)];
      counts.reports += static_cast<double>(result.reports);
      ++counts.sums;
    }
  }
  return {first, archive.periods.end()};
}

}  // namespace penrose::collector
