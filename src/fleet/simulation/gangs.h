#pragma once

#include "fleet/simulation/dice.h"
#include "fleet/simulation/scenario.h"

namespace penrose::simulation {

struct Job {
  uint64_t id = 0;
  size_t application = 0;
  int64_t born_ns = 0;
  int64_t end_ns = 0;
};

// The part of a job that falls into one period.
struct Stint {
  Job job;
  int64_t from_ns = 0;
  int64_t to_ns = 0;
};

// What a gang did in one period, and what became of its reports.
struct Shift {
  size_t model = 0;
  int64_t gpus = 0;
  std::vector<Stint> stints;
  // The stint that the reports describe, if there is one; and the time that they account for.
  std::optional<Stint> drawn;
  int64_t active_ns = 0;
  // Of its GPUs' reports: those that reached the aggregator; the requests sent, and that arrived.
  int64_t delivered = 0;
  int64_t requests = 0;
  int64_t arrivals = 0;
};

// The fleet, as gangs of GPUs that take their jobs together. The ranks of a job have the same
// windows, so a gang's reports say the same.
class Gangs {
 public:
  // `scenario` must outlive it.
  explicit Gangs(const Scenario& scenario);

  size_t size() const { return gangs_.size(); }
  // Call it for each period in turn. Different gangs may be advanced at once.
  Shift Advance(size_t gang, protocol::Period period);

 private:
  struct Gang {
    Dice dice;
    size_t model = 0;
    int64_t gpus = 0;
    // The one that runs, or the next.
    Job job;
  };

  Job DrawJob(Dice& dice, int64_t born_ns, double mean_ns) const;
  Job DrawNextJob(Dice& dice, int64_t free_ns) const;
  void Deliver(protocol::Period period, Dice& dice, Shift& shift) const;

  const Scenario* scenario_;
  std::vector<double> popularity_;
  std::vector<Gang> gangs_;
};

}  // namespace penrose::simulation
