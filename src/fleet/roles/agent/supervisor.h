#pragma once

#include "common/base/process.h"

namespace penrose::agent {

// Runs a program as if nothing stood between it and our parent. Make it before any thread starts.
class Supervisor {
 public:
  // Blocks the signals that are to be passed on.
  Supervisor();
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;
  ~Supervisor();

  // The program gets the signal mask and dispositions that we were given.
  void Launch(Invocation invocation);

  // Can be read when Poll() has something to do.
  int descriptor() const { return signals_.get(); }
  // Passes signals on. Once the program has ended, gives its status as from waitpid().
  std::optional<int> Poll();

 private:
  sigset_t usual_mask_{};
  bool ignores_children_;
  Descriptor signals_;
  pid_t child_ = 0;
};

// Ends this process as one with that status ended, by the same signal if need be.
[[noreturn]] void EndLike(int status);

}  // namespace penrose::agent
