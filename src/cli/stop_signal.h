#pragma once

#include <atomic>
#include <csignal>
#include <functional>

#include "common/base/descriptor.h"
#include "common/base/log.h"

namespace penrose::cli {

// Construct it before any thread starts, so that all of them leave SIGINT and SIGTERM to it.
class StopSignal {
 public:
  StopSignal();

  void Wait(const Log& log) const;
  // Thread-safe.
  bool HasCome() const;
  // One that can be read once a signal has come.
  Descriptor OpenDescriptor() const;
  // Calls `work` now and then every `seconds`, until a signal comes. A failure is logged, once
  // while it lasts, and tried again.
  void RepeatUntilStopped(int64_t seconds, const Log& log, const std::function<void()>& work) const;

 private:
  sigset_t signals_{};
  mutable std::atomic<bool> was_taken_ = false;
};

}  // namespace penrose::cli
