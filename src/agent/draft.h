#pragma once

#include "agent/policy.h"
#include "profile/observer.h"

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

  // Makes it the report of an idle GPU without counters. That is still sent, so that traffic shows
  // nothing; the log has `reason` in place of the command.
  void Withdraw(const profile::Layout& layout, const std::string& reason) {
    const profile::GpuModel gpu = observation.gpu;
    *this = {.observation = profile::Observer(layout).Finish(0), .identity = {"(" + reason + ")"}};
    observation.gpu = gpu;
  }
};

}  // namespace penrose::agent
