#include "collector/decryption.h"

#include <numeric>

#include "base/parallel.h"

namespace penrose::collector {
namespace {

profile::Profile DecryptPlausible(const protocol::Task& task, const crypto::PaillierPrivateKey& key,
                                  const protocol::ReleasedSum& released) {
  if (released.reports < task.parameters().min_cohort ||
      released.reports > task.parameters().max_reports) {
    Fail("its number of reports is outside the task's limits");
  }
  profile::Profile sums = About("it does not decrypt to counters", [&] {
    return key.Decrypt(released.profile, task.layout().slots());
  });
  if (std::ranges::min(sums) < 0) Fail("it has a negative counter");
  // Each report adds a whole mass to a histogram, or nothing; and all report their activity.
  const int64_t most = released.reports * profile::kHistogramMass;
  for (const profile::Histogram& histogram : task.layout().histograms()) {
    const auto bins = histogram.In(sums);
    const int64_t total = std::accumulate(bins.begin(), bins.end(), int64_t{0});
    const int64_t least = histogram.measure == profile::Measure::kActivity ? most : 0;
    if (total < least || total > most || total % profile::kHistogramMass != 0) {
      Fail("the total of \"{}\" does not fit its number of reports", histogram.name);
    }
  }
  return sums;
}

}  // namespace

crypto::PaillierPrivateKey LoadPrivateKey(const Options& options) {
  const SecretBytes saved =
      ReadSecretKey(options.private_key, crypto::PaillierPrivateKey::kSavedBytes);
  return About(options.private_key.string(),
               [&] { return crypto::PaillierPrivateKey::Restore(saved, options.task.key()); });
}

std::vector<CohortResult> DecryptRelease(const protocol::Task& task,
                                         const crypto::PaillierPrivateKey& key,
                                         const protocol::Release& release) {
  std::vector<CohortResult> results(release.sums.size());
  ParallelFor(results.size(), [&](size_t i) {
    const protocol::ReleasedSum& released = release.sums[i];
    results[i] = {.period = release.period, .cohort = released.cohort, .reports = released.reports};
    try {
      results[i].sums = DecryptPlausible(task, key, released);
    } catch (const Error& error) {
      results[i].quarantine = error.what();
    }
  });
  return results;
}

}  // namespace penrose::collector
