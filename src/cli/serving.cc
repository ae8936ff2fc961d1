#include "cli/serving.h"

#include <sys/resource.h>
#include <sys/signalfd.h>

#include <ctime>
#include <utility>

#include "cli/task_options.h"

namespace penrose::cli {

void ServerArguments::Declare(Command command) {
  command.DirOption(dir, "The role's folder, or the one that `penrose init` made");
  command.Option("--listen", "HOST:PORT", listen, "Serve here instead of where the settings say");
}

void ServerArguments::ApplyTo(net::ServerOptions& options) const {
  if (!listen.empty())
    options.listen = ParseOption("--listen", [&] { return net::Address::Parse(listen); });
  // For databases, and for connections to peers.
  constexpr int64_t kSpareFiles = 256;
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) != 0) return;
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  const auto most = static_cast<int64_t>(std::min<rlim_t>(files.rlim_max, INT32_MAX));
  options.max_connections =
      std::min(options.max_connections, std::max(most - kSpareFiles, most / 2));
}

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
