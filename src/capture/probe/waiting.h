#pragma once

#include <cstdint>
#include <ctime>

namespace penrose::probe {

constexpr uint64_t kMillisecond = 1'000'000;
constexpr uint64_t kSecond = 1000 * kMillisecond;

inline uint64_t Now(clockid_t clock = CLOCK_MONOTONIC) {
  timespec time{};
  static_cast<void>(clock_gettime(clock, &time));
  return (time.tv_sec * kSecond) + time.tv_nsec;
}

inline timespec ToTimespec(uint64_t nanoseconds) {
  return {static_cast<time_t>(nanoseconds / kSecond), static_cast<long>(nanoseconds % kSecond)};
}

inline void Sleep(uint64_t nanoseconds) {
  const timespec pause = ToTimespec(nanoseconds);
  nanosleep(&pause, nullptr);
}

// Polls rather than blocks, so that a fork or an exit can find no lock held. False on timeout.
template <typename Condition>
bool WaitUntil(uint64_t timeout, const Condition& condition) {
  const uint64_t start = Now();
  while (!condition()) {
    const uint64_t waited = Now() - start;
    if (waited >= timeout) return false;
    Sleep((kMillisecond / 10) + (waited / 8));
  }
  return true;
}

}  // namespace penrose::probe
