#pragma once

#include <array>

#include "fleet/profile/layout.h"

// A report describes one job, and few jobs are traced. These histograms let the collector work out
// how far such a sample can be from the whole; docs/auditor/error-bars.md has the method.
namespace penrose::profile {

// What the bins of "job_size" and "earlier_job_size" stand for, in GPU-periods. A report divides
// its mass between the two nearest, so that their mean is its own size.
constexpr auto kJobSizes = std::to_array<double>({0, 8, 64, 512, 4096});

// How the job that a report describes was sampled. Times are in periods. The defaults are those of
// a recording, which stands for itself alone.
struct JobSample {
  // The chance that the job was drawn for tracing.
  double chance = 1;
  // The GPUs that ran it, whose reports are alike.
  double gpus = 1;
  // For how long it held this GPU in this period, and before.
  double time = 1;
  double earlier_time = 0;
  // For how long all traced jobs held this GPU in this period.
  double traced_time = 1;
};

// Fills the three histograms, if the layout has them and the profile has a "time".
void SetJobSample(const Layout& layout, const JobSample& sample, Profile& profile);

}  // namespace penrose::profile
