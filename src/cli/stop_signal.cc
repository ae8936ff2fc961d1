#include "cli/stop_signal.h"

#include <sys/signalfd.h>

#include <ctime>
#include <utility>

#include "common/base/error.h"
#include "common/base/files.h"

namespace penrose::cli {

StopSignal::StopSignal() {
  sigemptyset(&signals_);
  sigaddset(&signals_, SIGINT);
  sigaddset(&signals_, SIGTERM);
  sigset_t blocked = signals_;
  sigaddset(&blocked, SIGPIPE);  // A peer that hangs up must not end the server.
  pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
}

void StopSignal::Wait(const Log& log) const {
  int signal = 0;
  sigwait(&signals_, &signal);
  was_taken_ = true;
  log.Info("stopping");
}

bool StopSignal::HasCome() const {
  sigset_t pending{};
  sigpending(&pending);
  return sigismember(&pending, SIGINT) == 1 || sigismember(&pending, SIGTERM) == 1 || was_taken_;
}

Descriptor StopSignal::OpenDescriptor() const {
  Descriptor descriptor(signalfd(-1, &signals_, SFD_CLOEXEC));
  if (!descriptor.is_open()) Fail("cannot watch for signals: {}", LastSystemError());
  return descriptor;
}

void StopSignal::RepeatUntilStopped(int64_t seconds, const Log& log,
                                    const std::function<void()>& work) const {
  const timespec pause{.tv_sec = seconds};
  bool is_failing = false;
  for (bool stopped = false; !stopped; stopped = sigtimedwait(&signals_, nullptr, &pause) > 0) {
    try {
      work();
      if (std::exchange(is_failing, false)) log.Info("working again");
    } catch (const Error& error) {
      if (!std::exchange(is_failing, true))
        log.Warn(fmt::format("{}{}", error.what(), HasCome() ? "" : "; will keep trying"));
    }
  }
  was_taken_ = true;
  log.Info("stopping");
}

}  // namespace penrose::cli
