#pragma once

#include <cstdint>

#include "common/base/clock.h"

namespace penrose::live {

constexpr int64_t kWindowNs = 50 * kMillisecondNs;

// Fractions of a GPU's time.
struct Budget {
  // What tracing may cost, expected over the fleet.
  double overhead = 0.001;
  // Assumed, not measured: what CUPTI costs a process once attached, and inside a window.
  double residue = 0.01;
  double window_cost = 0.5;
};

// How a budget is spent.
struct Sampling {
  // Of jobs; the others never load CUPTI.
  double share = 0;
  // A traced process's time is cut into slots, with one window at a random place in each. Slots
  // start short, so that brief jobs are recognised, and grow with the process's age.
  int64_t shortest_slot_ns = 0;
  int64_t longest_slot_ns = 0;

  // The expected overhead while slots are shortest, and if CUPTI never detaches.
  double Overhead(const Budget& budget) const;
  // All ranks of a job, on any machine with the same `salt`, get the same answer.
  bool Draws(uint64_t job, uint64_t salt) const;
};

Sampling PlanSampling(const Budget& budget, int64_t period_seconds);

// One process's windows. They follow from the wall clock and the job alone, so those of a job's
// ranks coincide across machines as closely as the clocks do.
class WindowSchedule {
 public:
  struct Appointment {
    int64_t start_ns = 0;
    int64_t slot_ns = 0;
  };

  WindowSchedule(const Sampling& sampling, uint64_t job, int64_t born_ns)
      : sampling_(sampling), job_(job), born_ns_(born_ns) {}

  // The first window that starts after `now_ns` in a slot that has not had one.
  Appointment Next(int64_t now_ns);

 private:
  Sampling sampling_;
  uint64_t job_;
  int64_t born_ns_;
  int64_t next_slot_ns_ = 0;
};

}  // namespace penrose::live
