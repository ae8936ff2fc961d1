#pragma once

#include <optional>

#include "common/base/json.h"
#include "common/base/process.h"

namespace penrose::agent {

struct Finding {
  std::string subject;
  bool works = false;
  std::string detail;
  // Empty if it works, or nothing can be done.
  std::string remedy;
};

struct Diagnosis {
  std::vector<Finding> findings;
  // As from DescribeGpu(), each with the values of a reading.
  Json gpus = Json::array();
};

// Tries each part of live profiling on this machine. It sends no report.
//
// `cuda_starter` is a program that calls StartCuda() and exits with its result.
Diagnosis Diagnose(const std::optional<Path>& agent_folder, bool try_pm_sampling,
                   const Invocation& cuda_starter);

// Starts the CUDA driver, which loads the probe. Returns an exit status: 0 if it started.
int StartCuda();

}  // namespace penrose::agent
