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

// Opens one part of a released sum.
struct PartReader {
  const schemes::PrivateKey* key;
  const protocol::ReleasedSum* released;
  int64_t count_sigma;
  // Whether a report adds a whole mass to a histogram, or nothing, and never a part of one.
  bool has_whole_masses;
  // Whether a report can have less than an honest one has, and still verify. Holding that against
  // its sum would let one sender spoil it.
  bool may_fall_short;

  profile::Profile Read(const profile::Layout& layout, ByteView part,
                        const std::function<int64_t(const profile::Histogram&)>& sigma_of) const {
    if (part.empty()) return {};
    profile::Profile sums =
        About("it does not decrypt to counters", [&] { return key->Open(layout, part); });
    for (const profile::Histogram& histogram : layout.histograms())
      RequirePlausible(histogram, histogram.In(sums), sigma_of(histogram));
    return sums;
  }

  void RequirePlausible(const profile::Histogram& histogram, std::span<const int64_t> bins,
                        int64_t sigma) const {
    if (std::ranges::min(bins) < -ToleranceOf(1, sigma)) Fail("it has a negative counter");
    const int64_t most = released->reports * histogram.mass;
    const bool is_full = histogram.availability == profile::Availability::kEveryReport;
    const int64_t least = is_full && !may_fall_short ? most : 0;
    const int64_t total = std::accumulate(bins.begin(), bins.end(), int64_t{0});
    const int64_t tolerance = ToleranceOf(bins.size(), sigma, count_sigma * histogram.mass);
    if (total < least - tolerance || total > most + tolerance ||
        std::ranges::max(bins) > most + ToleranceOf(1, sigma, count_sigma * histogram.mass) ||
        (sigma == 0 && has_whole_masses && !may_fall_short && total % histogram.mass != 0)) {
      Fail("the total of \"{}\" does not fit its number of reports", histogram.name);
    }
  }
};

void DecryptPlausible(const protocol::TaskParameters& task, const privacy::Noise& noise,
                      const schemes::PrivateKey& key, const protocol::ReleasedSum& released,
                      CohortResult& result) {
  const int64_t count_sigma = noise.TestOf(released.cohort, released.level).sigma;
  if (released.reports < task.min_cohort ||
      released.reports > (task.max_reports * protocol::kLadder.at(released.level).periods) +
                             ToleranceOf(1, count_sigma)) {
    Fail("its number of reports is outside the task's limits");
  }
  const PartReader reader{&key, &released, count_sigma, !task.has_ladder(), task.has_helper()};
  profile::Profile fleet = reader.Read(*task.layout, released.profile, [&](const auto& histogram) {
    return noise.SigmaOf(histogram);
  });
  if (task.has_ladder()) {
    result.application_sums = reader.Read(
        *task.layout->application_part(), released.application_part,
        [&](const auto& histogram) { return noise.SigmaOf(histogram, released.level); });
  }
  result.sums = std::move(fleet);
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
    results[i] = {.period = release.period,
                  .cohort = released.cohort,
                  .reports = released.reports,
                  .level = released.level,
                  .stands_for = released.stands_for};
    try {
      DecryptPlausible(task.parameters(), noise, key, released, results[i]);
    } catch (const Error& error) {
      results[i].quarantine = error.what();
    }
  });
  return results;
}

}  // namespace penrose::collector
