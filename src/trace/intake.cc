#include "trace/intake.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace penrose::trace {
namespace {

// Keeps every end, and every difference of two times, within 64 bits. It is the year 2112.
constexpr int64_t kMaxStartNs = 4'500'000'000'000'000'000;

}  // namespace

int64_t ReadOutcome::skipped_total() const {
  int64_t total = 0;
  for (const auto& [reason, count] : skipped) total += count;
  return total;
}

std::vector<std::string> ReadOutcome::Warnings() const {
  std::vector<std::string> warnings;
  warnings.reserve(breaks.size() + skipped.size());
  for (const std::string& why : breaks) warnings.push_back("the result is partial: " + why);
  for (const auto& [reason, count] : skipped) {
    warnings.push_back(fmt::format("skipped {}: {}", Count(count, "record"), reason));
  }
  return warnings;
}

bool Intake::Admit(int64_t start_ns, int64_t duration_ns) {
  if (duration_ns < 0 || duration_ns > kMaxDurationNs) {
    Skip("the duration is negative or over 30 days");
    return false;
  }
  if (start_ns < -kMaxStartNs || start_ns > kMaxStartNs) {
    Skip("the start time is out of range");
    return false;
  }
  has_events_ = true;
  return true;
}

void Intake::Add(Kernel kernel) {
  if (kernel.name.size() > kMaxNameBytes) Fail("a kernel's name is longer than the limit of 1 MiB");
  if (kernel.name.empty()) {
    Skip("the kernel has no name");
    return;
  }
  if (!Admit(kernel.start_ns.value_or(0), kernel.duration_ns.value_or(0))) return;
  std::string mended;
  if (std::ranges::any_of(kernel.name, [](char c) { return (c & 0x80) != 0; })) {
    mended = ToValidUtf8(kernel.name);
    kernel.name = mended;
  }
  sink_->OnKernel(kernel);
}

void Intake::Add(const Copy& copy) {
  if (Admit(copy.start_ns, copy.duration_ns)) sink_->OnCopy(copy);
}

void Intake::AddDevice(int64_t device, std::string_view name) {
  if (!name.empty()) sink_->OnDevice(device, Excerpt(name, 200));
}

ReadOutcome Intake::Finish(std::string format) {
  outcome_.format = std::move(format);
  return std::move(outcome_);
}

}  // namespace penrose::trace
