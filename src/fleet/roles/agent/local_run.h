#pragma once

#include "capture/live/session.h"
#include "common/base/process.h"

namespace penrose::agent {

// `penrose run`: one program, with all of its processes traced, and no agent.
struct RunRequest {
  Invocation program;
  // Record API calls and NVTX ranges too.
  bool is_full = false;
  // One window of this length, `delay_ns` after each process starts CUDA. If 0, all of the first
  // second of work, and then short windows ever further apart.
  int64_t window_ns = 0;
  int64_t delay_ns = 0;
  bool may_detach = true;
  // Hears of each process as its probe connects. Optional.
  std::function<void(const live::Process&)> on_process;
};

struct RunResult {
  // As from waitpid().
  int status = 0;
  int64_t wall_ns = 0;
  std::vector<live::Process> processes;
  // Events' devices are positions here.
  std::vector<live::Gpu> gpus;
  std::vector<std::string> warnings;
};

// Fails only before the program starts, with CannotStart if the fault is the command's. Whatever
// goes wrong later ends the tracing and becomes a warning.
RunResult RunTraced(RunRequest request, trace::EventSink& sink, const Clock& clock);

}  // namespace penrose::agent
