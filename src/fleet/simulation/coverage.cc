#include "fleet/simulation/coverage.h"

namespace penrose::simulation {
namespace {

constexpr int64_t kNever = INT64_MAX;
constexpr size_t kCurvePoints = 100;

size_t NinetyNinePercentOf(size_t count) { return ((99 * count) + 99) / 100; }

}  // namespace

Coverage::Coverage(const Applications& applications, int64_t start_ns)
    : applications_(&applications), start_ns_(start_ns), now_ns_(start_ns) {
  for (size_t application = 0; application < applications.size(); ++application) {
    if (first_traced_ns_.emplace_back(applications.KernelsOf(application).size(), kNever).empty())
      covered_ns_.push_back(start_ns);
  }
}

void Coverage::Add(size_t application, std::span<const TracedKernel> traced_kernels) {
  if (IsCovered(application)) return;
  const std::vector<uint64_t>& kernels = applications_->KernelsOf(application);
  for (const TracedKernel& traced : traced_kernels) {
    const auto found = std::ranges::lower_bound(kernels, traced.token);
    if (found == kernels.end() || *found != traced.token) continue;
    int64_t& first = first_traced_ns_[application][found - kernels.begin()];
    first = std::min(first, traced.time_ns);
  }
}

void Coverage::AdvanceTo(int64_t now_ns) {
  now_ns_ = now_ns;
  for (std::vector<int64_t>& times : first_traced_ns_) {
    const size_t needed = NinetyNinePercentOf(times.size());
    if (times.empty() || times.size() - std::ranges::count(times, kNever) < needed) continue;
    std::ranges::sort(times);
    covered_ns_.push_back(times[needed - 1]);
    times.clear();
  }
  std::ranges::sort(covered_ns_);
}

double Coverage::Hours(int64_t time_ns) const {
  return static_cast<double>(time_ns - start_ns_) / (3600.0 * kSecondNs);
}

std::optional<double> Coverage::HoursToCover() const {
  const size_t needed = NinetyNinePercentOf(applications_->size());
  if (covered_ns_.size() < needed) return std::nullopt;
  return Hours(covered_ns_[needed - 1]);
}

CoverageResult Coverage::Result() const {
  const auto share = [&](size_t covered) {
    return static_cast<double>(covered) / static_cast<double>(applications_->size());
  };
  std::vector<CoveragePoint> curve;
  const size_t step = (covered_ns_.size() / kCurvePoints) + 1;
  for (size_t covered = step; covered <= covered_ns_.size(); covered += step)
    curve.push_back({Hours(covered_ns_[covered - 1]), share(covered)});
  curve.push_back({Hours(now_ns_), share(covered_ns_.size())});
  const size_t in_a_day =
      std::ranges::count_if(covered_ns_, [&](int64_t ns) { return Hours(ns) <= 24; });
  return {.hours_to_cover = HoursToCover(),
          .hours_followed = Hours(now_ns_),
          .share = share(covered_ns_.size()),
          .share_in_24_hours = share(in_a_day),
          .curve = std::move(curve)};
}

}  // namespace penrose::simulation
