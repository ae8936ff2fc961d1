#include "capture/live/budget.h"

#include <algorithm>
#include <cmath>

#include "common/base/mix.h"

namespace penrose::live {
namespace {

// Half a second of windows is what recognises a program.
constexpr double kLeastWindowsPerPeriod = 10;
// A program that works in bursts needs hundreds of windows to show its kernels.
constexpr int64_t kAmpleWindowsPerPeriod = 400;
constexpr double kMaxDuty = 0.5;
constexpr int64_t kAgeInSlots = 64;

}  // namespace

double Sampling::Overhead(const Budget& budget) const {
  const double duty = kWindowNs / static_cast<double>(shortest_slot_ns);
  return share * (budget.residue + (duty * budget.window_cost));
}

bool Sampling::Draws(uint64_t job, uint64_t salt) const {
  return static_cast<double>(Mix(Mix(job) ^ salt) >> 11) * 0x1p-53 < share;
}

// Windows get what the residue leaves of the budget. If that is little or nothing, fewer jobs are
// traced, and each spends a tenth as much on windows as it has to on the residue.
Sampling PlanSampling(const Budget& budget, int64_t period_seconds) {
  const int64_t period_ns = period_seconds * kSecondNs;
  const double for_windows = std::max(budget.overhead - budget.residue, budget.residue / 10);
  const double least_duty = kLeastWindowsPerPeriod * kWindowNs / static_cast<double>(period_ns);
  const double duty = std::min(std::max(for_windows / budget.window_cost, least_duty), kMaxDuty);
  Sampling sampling{.share = 1, .shortest_slot_ns = std::llround(kWindowNs / duty)};
  sampling.longest_slot_ns =
      std::max(sampling.shortest_slot_ns, period_ns / kAmpleWindowsPerPeriod);
  sampling.share = std::min(1.0, budget.overhead / sampling.Overhead(budget));
  return sampling;
}

WindowSchedule::Appointment WindowSchedule::Next(int64_t now_ns) {
  const int64_t shortest = sampling_.shortest_slot_ns;
  // After a pause, or when the clock was set.
  if (std::abs(next_slot_ns_ - now_ns) > 2 * sampling_.longest_slot_ns)
    next_slot_ns_ = now_ns / shortest * shortest;
  while (true) {
    const int64_t start = next_slot_ns_;
    const int64_t most = std::min(sampling_.longest_slot_ns, (start - born_ns_) / kAgeInSlots);
    int64_t slot = shortest;
    while (2 * slot <= most && start % (2 * slot) == 0) slot *= 2;
    next_slot_ns_ += slot;
    const uint64_t jitter = Mix(Mix(job_ + slot) ^ start) % (slot - kWindowNs + 1);
    if (start + static_cast<int64_t>(jitter) > now_ns)
      return {start + static_cast<int64_t>(jitter), slot};
  }
}

}  // namespace penrose::live
