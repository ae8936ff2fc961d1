#pragma once

#include <atomic>
#include <cstdint>
#include <string>

namespace penrose {

// Seconds since 1970-01-01 UTC.
using UnixSeconds = int64_t;

constexpr int64_t kMillisecondNs = 1'000'000;
constexpr int64_t kSecondNs = 1000 * kMillisecondNs;

// Thread-safe.
class Clock {
 public:
  virtual ~Clock() = default;
  virtual UnixSeconds Now() const = 0;
  virtual int64_t NowNs() const { return Now() * kSecondNs; }
};

class SystemClock final : public Clock {
 public:
  UnixSeconds Now() const override { return NowNs() / kSecondNs; }
  int64_t NowNs() const override;
};

// Lets the demo and the tests pass through periods without waiting for them.
class ManualClock final : public Clock {
 public:
  explicit ManualClock(UnixSeconds now) : now_(now) {}
  UnixSeconds Now() const override { return now_; }
  void Advance(int64_t seconds) { now_ += seconds; }

 private:
  std::atomic<UnixSeconds> now_;
};

// For durations and timeouts: it is never set.
int64_t MonotonicNs();

// RFC 3339, such as 2026-01-31T08:00:00Z.
std::string FormatUtc(UnixSeconds time);

}  // namespace penrose
