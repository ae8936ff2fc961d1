#include "fleet/roles/collector/decryption.h"

#include <cmath>
#include <numeric>

#include "common/base/parallel.h"
#include "fleet/privacy/calibration.h"

namespace penrose::collector {
namespace {

// In standard deviations. Honest noise goes further about once in 10^15 tries.
constexpr double kTolerance = 8;

// How far the noise of so many slots, and of a count if given, can move their total. Both standard
// deviations are in the slots' units.
int64_t ToleranceOf(size_t slots, int64_t slot_sigma, int64_t count_sigma = 0) {
  return std::llround(kTolerance * std::hypot(std::sqrt(static_cast<double>(slots)) *
                                                  static_cast<double>(slot_sigma),
                                              static_cast<double>(count_sigma)));
}

profile::Profile DecryptPlausible(const protocol::Task& task, const privacy::Noise& noise,
                                  const schemes::PrivateKey& key,
                                  const protocol::ReleasedSum& released) {
  if (released.reports < task.parameters().min_cohort ||
      released.reports > task.parameters().max_reports + ToleranceOf(1, noise.count_sigma)) {
    Fail("its number of reports is outside the task's limits");
  }
  profile::Profile sums = About("it does not decrypt to counters",
                                [&] { return key.Open(task.layout(), released.profile); });
  if (std::ranges::min(sums) < -ToleranceOf(1, noise.slot_sigma)) Fail("it has a negative counter");
  // Each report adds a whole mass to a histogram, or nothing.
  for (const profile::Histogram& histogram : task.layout().histograms()) {
    const int64_t most = released.reports * histogram.mass;
    const int64_t count_sigma = noise.count_sigma * histogram.mass;
    const auto bins = histogram.In(sums);
    const int64_t total = std::accumulate(bins.begin(), bins.end(), int64_t{0});
    const int64_t least = histogram.availability == profile::Availability::kEveryReport ? most : 0;
    const int64_t tolerance = ToleranceOf(bins.size(), noise.slot_sigma, count_sigma);
    if (total < least - tolerance || total > most + tolerance ||
        std::ranges::max(bins) > most + ToleranceOf(1, noise.slot_sigma, count_sigma) ||
        (!noise.is_on() && total % histogram.mass != 0)) {
      Fail("the total of \"{}\" does not fit its number of reports", histogram.name);
    }
  }
  return sums;
}

}  // namespace

std::unique_ptr<schemes::PrivateKey> LoadPrivateKey(const Options& options) {
  const protocol::Task& task = options.task;
  return schemes::ReadPrivateKey(*task.parameters().scheme, task.scheme().public_key(),
                                 options.private_key);
}

std::vector<CohortResult> DecryptRelease(const protocol::Task& task, const schemes::PrivateKey& key,
                                         const protocol::Release& release) {
  const privacy::Noise noise = privacy::Calibrate(task.parameters());
  std::vector<CohortResult> results(release.sums.size());
  ParallelFor(results.size(), [&](size_t i) {
    const protocol::ReleasedSum& released = release.sums[i];
    results[i] = {.period = release.period, .cohort = released.cohort, .reports = released.reports};
    try {
      results[i].sums = DecryptPlausible(task, noise, key, released);
    } catch (const Error& error) {
      results[i].quarantine = error.what();
    }
  });
  return results;
}

}  // namespace penrose::collector
