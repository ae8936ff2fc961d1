#pragma once

#include <atomic>
#include <cstdint>
#include <string>

namespace penrose {

// Seconds since 1970-01-01 UTC.
using UnixSeconds = int64_t;

// Thread-safe.
class Clock {
 public:
  virtual ~Clock() = default;
  virtual UnixSeconds Now() const = 0;
};

class SystemClock final : public Clock {
 public:
  UnixSeconds Now() const override;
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

// RFC 3339, such as 2026-01-31T08:00:00Z.
std::string FormatUtc(UnixSeconds time);

}  // namespace penrose
