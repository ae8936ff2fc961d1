#include "base/clock.h"

#include <array>
#include <ctime>

#include "base/error.h"

namespace penrose {

UnixSeconds SystemClock::Now() const { return std::time(nullptr); }

std::string FormatUtc(UnixSeconds time) {
  const std::time_t seconds = time;
  std::tm parts{};
  if (gmtime_r(&seconds, &parts) == nullptr) Fail("{} is not a time", time);
  std::array<char, 40> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%SZ", &parts)};
}

}  // namespace penrose
