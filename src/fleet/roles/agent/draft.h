#pragma once

#include "fleet/profile/activity.h"
#include "fleet/profile/observer.h"
#include "fleet/protocol/task.h"
#include "fleet/roles/agent/policy.h"

namespace penrose::agent {

// What one GPU's report would say if its period ended now.
struct Draft {
  profile::Observation observation;
  // For how long any application held the GPU.
  int64_t active_ns = 0;
  // Of the process that was drawn. These stay on this machine.
  Identity identity;
  uint64_t job = 0;
  int64_t rank = 0;

  // Replaces the trace's guesses at the GPU's model and its active time with the measured ones.
  void SetGpu(std::string_view name, const profile::HeldTime& held_ns,
              const protocol::TaskParameters& task) {
    observation.gpu = profile::GpuModel::FromDeviceName(name);
    active_ns = static_cast<int64_t>(held_ns.Total());
    profile::SetActivity(*task.layout, held_ns,
                         static_cast<double>(task.period_seconds * kSecondNs), observation.profile);
  }

  // Makes it the report of an idle GPU without counters. That is still sent, so that traffic shows
  // nothing; the log has `reason` in place of the command.
  void Withdraw(const profile::Layout& layout, const std::string& reason) {
    const profile::GpuModel gpu = observation.gpu;
    *this = {.observation = profile::Observer(layout).Finish(0), .identity = {"(" + reason + ")"}};
    observation.gpu = gpu;
  }
};

}  // namespace penrose::agent
