#pragma once

#include <functional>

#include "fleet/roles/agent/recording.h"
#include "fleet/simulation/forgery.h"
#include "fleet/simulation/synthetic.h"

namespace penrose::simulation {

// What the user of `penrose demo` chose.
struct DemoRequest {
  protocol::TaskParameters task;
  // By default, enough for each workload to fill a cohort.
  std::optional<int64_t> gpus;
  bool discover = false;
  double dishonest = 0;
  // Each is for all the workloads of one application's name, or from one file or folder.
  std::vector<std::pair<std::string, double>> weights;
};

struct DemoPlan {
  protocol::TaskParameters task;
  // Workloads of one name are one application.
  std::vector<Workload> workloads;
  bool is_synthetic = false;
  int64_t gpus = 0;
  // Leaves the catalog empty and runs two periods: the first discovers, the second is shown.
  bool discover = false;
  // The share of GPUs that send a forgery.
  double dishonest = 0;
  int64_t shown_periods = 1;

  int64_t periods() const { return shown_periods + (discover ? 1 : 0); }
  // In that period, counted from 0.
  std::vector<int64_t> GpusByWorkload(int64_t period = 0) const;
  // The dishonest GPUs are spread evenly, and take turns at the forgeries.
  int64_t DishonestAmongFirst(int64_t count) const;
  std::optional<Forgery> ForgeryOf(int64_t gpu) const;
};

// Gives at least one workload, in the task's layout.
using WorkloadReader = std::function<std::vector<Workload>(const protocol::TaskParameters&)>;

// If `read` is null, the workloads are synthetic.
DemoPlan PlanDemo(const DemoRequest& request, const WorkloadReader& read);

struct NamedWorkloads {
  std::vector<Workload> workloads;
  // A sentence for each application that has several recordings.
  std::vector<std::string> notes;
  // About names whose recordings the fingerprint takes for one application.
  std::vector<std::string> warnings;
};

// `given` has the names that the user chose, for the first recordings. Each of the others takes the
// name of the first recording of its application, or else that of its file.
NamedWorkloads NameWorkloads(std::span<const agent::Recording> recordings,
                             std::span<const std::string> given = {});

}  // namespace penrose::simulation
