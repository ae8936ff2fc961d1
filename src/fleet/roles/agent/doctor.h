#pragma once

#include "common/base/process.h"
#include "fleet/roles/agent/diagnosis.h"

namespace penrose::agent {

// Tries each part of live profiling on this machine. It sends no report.
//
// `cuda_starter` is a program that calls StartCuda() and exits with its result.
Diagnosis Diagnose(const std::optional<Path>& agent_folder, bool try_pm_sampling,
                   const Invocation& cuda_starter);

// Starts the CUDA driver, which loads the probe. Returns an exit status: 0 if it started.
int StartCuda();

}  // namespace penrose::agent
