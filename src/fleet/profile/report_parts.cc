#include "fleet/profile/report_parts.h"

#include <algorithm>
#include <cmath>

#include "common/base/error.h"
#include "fleet/profile/activity.h"
#include "fleet/profile/tally.h"

namespace penrose::profile {
namespace {

// A shorter job's histograms would have too few units to show their shape.
constexpr double kLeastWeight = 1.0 / 256;

double WeightOf(const Histogram& histogram, const HeldTime& held) {
  // An idle GPU's counters are pooled only with those of other idle GPUs.
  if (histogram.counts_gpus_equally || (held.Total() == 0 && !histogram.needs_tracing())) return 1;
  return std::max(histogram.needs_tracing() ? held[Activity::kTraced] : held.Total(), kLeastWeight);
}

}  // namespace

ReportParts PartsOf(const Layout& layout, const Profile& profile) {
  if (profile.size() != layout.slots()) Fail("the profile is not in the task's layout");
  const Layout* application = layout.application_part();
  if (application == nullptr) return {profile};

  ReportParts parts{Profile(layout.slots()), Profile(application->slots())};
  const HeldTime held = HeldTimeOf(layout, profile);
  const std::vector<double> weights(profile.begin(), profile.end());
  for (const Histogram& histogram : layout.histograms()) {
    Apportion(histogram.In(weights),
              std::llround(WeightOf(histogram, held) * static_cast<double>(histogram.mass)),
              histogram.In(parts.fleet));
  }
  // Its "activity" has only the first bin.
  for (const Histogram& histogram : application->histograms()) {
    std::ranges::copy(layout.Named(histogram.name).In(profile).first(histogram.size()),
                      histogram.In(parts.application).begin());
  }
  return parts;
}

}  // namespace penrose::profile
