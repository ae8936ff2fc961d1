#pragma once

#include "fleet/roles/agent/status.h"

// What `penrose doctor` finds.
namespace penrose::agent {

struct Finding {
  std::string subject;
  bool works = false;
  std::string detail;
  // Empty if it works, or nothing can be done.
  std::string remedy;
};

struct GpuDiagnosis {
  GpuStatus status;
  trace::Reading reading;
  // Empty unless PM sampling was tried.
  std::optional<std::vector<trace::Reading>> pm_samples;
};

struct Diagnosis {
  std::vector<Finding> findings;
  std::vector<GpuDiagnosis> gpus;
};

Json DiagnosisToJson(const Diagnosis& diagnosis);
std::string DiagnosisToText(const Diagnosis& diagnosis);

}  // namespace penrose::agent
