#include "fleet/roles/agent/supervisor.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <cstdlib>

#include "common/base/error.h"

namespace penrose::agent {
namespace {

// All signals but those for faults of this process, and for job control, which must stop it too.
sigset_t PassedOn() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int own :
       {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT})
    sigdelset(&signals, own);
  return signals;
}

// The terminal signals the whole process group, and so the program too. A hang-up, though, goes to
// the session's leader alone.
bool NeedsPassingOn(const signalfd_siginfo& signal, pid_t child) {
  if (signal.ssi_signo == SIGCHLD) return false;
  if (signal.ssi_code > 0) return signal.ssi_signo == SIGHUP && getsid(0) == getpid();
  const auto sender = static_cast<pid_t>(signal.ssi_pid);
  return sender != child && sender != getpid();
}

}  // namespace

Supervisor::Supervisor() : ignores_children_(std::signal(SIGCHLD, SIG_DFL) == SIG_IGN) {
  const sigset_t signals = PassedOn();
  pthread_sigmask(SIG_BLOCK, &signals, &usual_mask_);
  signals_ = Descriptor(signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC));
  if (!signals_.is_open()) Fail("cannot watch for signals: {}", LastSystemError());
}

// SIGPIPE stays blocked, so that a closed output pipe cannot change the exit status.
Supervisor::~Supervisor() {
  for (signalfd_siginfo late{}; read(signals_.get(), &late, sizeof late) > 0;) {
  }
  sigaddset(&usual_mask_, SIGPIPE);
  pthread_sigmask(SIG_SETMASK, &usual_mask_, nullptr);
}

void Supervisor::Launch(Invocation invocation) {
  invocation.blocked = usual_mask_;
  if (ignores_children_) invocation.ignored.push_back(SIGCHLD);
  child_ = Start(invocation);
}

std::optional<int> Supervisor::Poll() {
  for (signalfd_siginfo signal{}; read(signals_.get(), &signal, sizeof signal) > 0;) {
    if (NeedsPassingOn(signal, child_)) kill(child_, static_cast<int>(signal.ssi_signo));
  }
  int status = 0;
  return waitpid(child_, &status, WNOHANG) == child_ ? std::optional(status) : std::nullopt;
}

void EndLike(int status) {
  if (!WIFSIGNALED(status)) std::_Exit(WEXITSTATUS(status));
  const int signal = WTERMSIG(status);
  // The program has left its core, if any; ours would only overwrite it.
  prctl(PR_SET_DUMPABLE, 0);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  static_cast<void>(std::signal(signal, SIG_DFL));
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  static_cast<void>(raise(signal));
  std::_Exit(128 + signal);
}

}  // namespace penrose::agent
