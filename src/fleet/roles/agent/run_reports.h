#pragma once

#include "common/base/random.h"
#include "fleet/profile/observer.h"
#include "fleet/roles/agent/local_run.h"
#include "fleet/roles/agent/options.h"

namespace penrose::agent {

// Lets the GPUs of one `penrose run` join the fleet, on a machine that has no agent.
class RunReports final : public trace::EventSink {
 public:
  // Fails if the task is weaker than the owner requires.
  explicit RunReports(Options options);

  // Call it for every process that loads the probe.
  void Consider(const live::Process& process);

  void OnKernel(const trace::Kernel& kernel) override;
  void OnCopy(const trace::Copy& copy) override;
  void OnDevice(int64_t, std::string_view) override {}
  void OnDriver(int64_t cuda_version) override { driver_version_ = cuda_version; }
  void OnWindow(const trace::Window& window) override;
  void OnReading(const trace::Reading& reading) override;

  // Reports at once for each GPU that ran kernels, unless the owner's lists, the pause switch, a
  // running agent or an earlier report of this period forbids it. Returns a sentence on each.
  std::vector<std::string> Send(const RunResult& run, const Identity& program, bool is_private,
                                const Clock& clock, Random& random);

 private:
  profile::Observer& ObserverOf(int64_t gpu);

  Options options_;
  int64_t driver_version_ = 0;
  bool has_denied_ = false;
  bool has_private_ = false;
  std::map<int64_t, int64_t> rank_by_process_;
  std::map<int64_t, int64_t> rank_by_gpu_;
  std::map<int64_t, profile::Observer> observers_;
};

}  // namespace penrose::agent
