#pragma once

#include <cmath>
#include <map>

#include "fleet/profile/figures.h"

namespace penrose::collector {

// A figure from 0 to 1, but for its noise.
struct Estimate {
  std::string name;
  double share = 0;
  double error = 0;
};

std::optional<Estimate> FindEstimate(std::span<const Estimate> estimates, std::string_view name);

// How fast an application works: the geometric mean of its reports' rates, as far as they stand out
// from the noise.
struct Speed {
  // Empty for all drivers together.
  std::string driver;
  double launches_per_s = 0;
  double error = 0;
  // The share of the pool's reports that it is of.
  double share = 0;
  double share_error = 0;
  // At most the standard deviation of their rates' logarithms.
  double spread = 0;
};

// Released sums, pooled over periods or cohorts. Errors are 95% half-widths: of the noise, and for
// a task with a ladder also of the sampling of jobs.
struct Pool {
  std::string name;
  std::string gpu;
  // The number of periods that its sums cover.
  int64_t periods = 0;
  int64_t reports = 0;
  double reports_error = 0;
  double gpu_hours = 0;
  double gpu_hours_error = 0;
  // Its share of the whole fleet's GPU-hours. PoolResults() sets this and the next two.
  double gpu_hours_share = 0;
  double gpu_hours_share_error = 0;
  // Its share of the traced GPU-hours. Empty if it includes idle or untraced GPUs.
  std::optional<Estimate> traced_share;
  // In the layout's order, like the shares: the plain sums of the released slots.
  profile::Profile sums;
  // A histogram's shares add up to 1, or are all 0 if nothing measured it. Work counts by its time,
  // as far as the sums allow: docs/designer/results.md says how far.
  std::vector<double> shares;
  std::vector<double> errors;
  // The figures of profile/figures.h, in their order. A list is empty if nothing measured it.
  std::vector<Estimate> time_by_class;
  std::vector<Estimate> time_by_precision;
  std::vector<Estimate> time_by_family;
  std::vector<Estimate> time_by_library;
  std::vector<Estimate> pressures;
  // Only a named application has these.
  std::optional<Speed> speed;
  std::vector<Speed> speed_by_driver;
  // For an application under noise and a ladder: its likeliest shares of the classes, in their
  // order.
  std::vector<double> likeliest_classes;
  // By histogram: the reports that it is made of.
  std::map<std::string, int64_t> measured_by;
  // By histogram, in a task without noise: the reports left out because fewer than k in their
  // cohort measured it.
  std::map<std::string, int64_t> withheld;

  int64_t MeasuredBy(const profile::Histogram& histogram) const {
    return measured_by.at(histogram.name);
  }
  // A GPU reports once a period, so this turns reports into GPUs.
  double PerPeriod(double count) const {
    return count / static_cast<double>(std::max<int64_t>(periods, 1));
  }
};

// Related figures, such as the shares of all kernel classes. Every output shows each group.
struct FigureGroup {
  std::string_view name;
  std::string_view member_noun;
  std::string_view meaning;
  std::vector<profile::Figure> (*figures_of)(const profile::Histogram&);
  std::vector<Estimate> Pool::* estimates;
  // An application has the group only where all its errors are below this.
  double most_error = HUGE_VAL;
};

constexpr double kMostErrorOfDetail = 0.1;

constexpr auto kFigureGroups = std::to_array<FigureGroup>({
    {"time_by_class", "class", "The share of traced wall time in a kernel class or stall.",
     profile::ClassesOf, &Pool::time_by_class},
    {"time_by_precision", "precision", "The share of traced wall time at a precision.",
     profile::PrecisionsOf, &Pool::time_by_precision, kMostErrorOfDetail},
    {"time_by_family", "family",
     "A family's share of each job's kernel time, averaged over GPU-hours.", profile::FamiliesOf,
     &Pool::time_by_family, kMostErrorOfDetail},
    {"time_by_library", "library",
     "A library's share of each job's kernel time, averaged over GPU-hours.", profile::LibrariesOf,
     &Pool::time_by_library, kMostErrorOfDetail},
    {"pressures", "pressure", "How much something holds the programs back.", profile::PressuresOf,
     &Pool::pressures},
});

// Of the GPUs that measured it, those in confidential mode. Empty if none measured it.
std::optional<Estimate> ConfidentialShare(const Pool& pool, const profile::Layout& layout);

}  // namespace penrose::collector
