#include "fleet/profile/job_sample.h"

#include <algorithm>
#include <cmath>

namespace penrose::profile {
namespace {

// Gives `share` of the mass to that bin, the rest to the next, and nothing to the others.
void SetNeighbours(const Histogram& histogram, size_t bin, double share, Profile& profile) {
  const std::span<int64_t> bins = histogram.In(profile);
  std::ranges::fill(bins, 0);
  bins[bin] = std::llround(std::clamp(share, 0.0, 1.0) * static_cast<double>(histogram.mass));
  bins[bin + 1] = histogram.mass - bins[bin];
}

void SetJobSize(const Histogram& histogram, double size, Profile& profile) {
  size_t bin = 0;
  while (bin + 2 < kJobSizes.size() && kJobSizes.at(bin + 1) < size) ++bin;
  const double above = kJobSizes.at(bin + 1);
  SetNeighbours(histogram, bin, (above - size) / (above - kJobSizes.at(bin)), profile);
}

}  // namespace

void SetJobSample(const Layout& layout, const JobSample& sample, Profile& profile) {
  const Histogram* concentration = layout.HistogramOf(Measure::kConcentration);
  if (concentration == nullptr) return;
  const Histogram& time = layout.Named("time");
  double squares = 0;
  for (const int64_t units : time.In(profile)) squares += std::pow(time.ToReports(units), 2);
  if (squares == 0) return;
  SetNeighbours(*concentration, 0, squares, profile);

  // The job stands for the GPU's other traced jobs, and for the jobs that were not drawn.
  const double not_drawn = 1 - sample.chance;
  const double others = std::max(sample.traced_time - sample.time, 0.0);
  SetJobSize(layout.Named("job_size"), sample.gpus * (others + (not_drawn * sample.time)), profile);
  SetJobSize(layout.Named("earlier_job_size"), sample.gpus * not_drawn * sample.earlier_time,
             profile);
}

}  // namespace penrose::profile
