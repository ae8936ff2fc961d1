#include "cli/interruption.h"

#include <atomic>
#include <csignal>
#include <thread>

#include "common/base/error.h"

namespace penrose::cli {
namespace {

std::atomic<bool> interrupted = false;

}  // namespace

void CatchInterruptions() {
  struct sigaction action{};
  action.sa_handler = [](int) { interrupted = true; };
  action.sa_flags = static_cast<int>(SA_RESTART | SA_RESETHAND);
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
}

void FailIfInterrupted() {
  if (interrupted) Fail("interrupted");
}

void AwaitInterruption() {
  while (!interrupted) std::this_thread::sleep_for(std::chrono::milliseconds(100));
}

}  // namespace penrose::cli
