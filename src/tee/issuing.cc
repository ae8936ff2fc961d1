#include "tee/issuing.h"

#include <map>
#include <set>

#include "common/base/text.h"

namespace penrose::tee {
namespace {

// Usual times without confidential mode: of a launch call; from its end to the start on an idle
// device; and the least of a call that reaches the driver.
constexpr int64_t kUsualLaunchNs = 4000;
constexpr int64_t kStartLatencyNs = 10'000;
constexpr int64_t kLeastDriverCallNs = 3000;
// A launch that takes longer than this is waiting for the device.
constexpr int64_t kSlowestLaunchNs = 50'000;
// A longer run of calls is a framework's, and mostly harmless.
constexpr int64_t kMostCallsCounted = 32;
// A launch, a synchronisation and a check for errors.
constexpr int64_t kLongestPlainIdStep = 3;

// How far the correlation id moves from one operation to the next: one for each call between.
std::optional<int64_t> IdStep(const Operation& before, const Operation& operation) {
  return trace::Between(before.correlation, operation.correlation);
}

void MarkQueued(Timeline& operations) {
  std::map<uint32_t, const Operation*> last_in_stream;
  for (Operation& operation : operations) {
    const Operation* before = std::exchange(last_in_stream[operation.stream], &operation);
    if (before == nullptr) continue;
    // Older GPUs take longer, but with no call between them the host cannot have waited for a
    // long kernel.
    const int64_t leeway = before->is_kernel() && IdStep(*before, operation) == 1
                               ? std::min(before->duration_ns() / 4, kStartLatencyNs)
                               : 0;
    operation.issue.is_queued =
        operation.start_ns - before->end_ns <= std::max(leeway, kQueuedGapNs);
    operation.issue.has_own_launch =
        IdStep(*before, operation) != 0 && operation.work != Work::kMigration;
  }
}

// Frameworks make many calls that never reach the driver. Queued work shows how many. Where such
// calls come with most operations, ids say nothing.
int64_t HarmlessIdStep(const Timeline& operations) {
  std::vector<int64_t> steps = {1};
  size_t long_steps = 0;
  for (size_t i = 1; i < operations.size(); ++i) {
    const int64_t step = std::max<int64_t>(IdStep(operations[i - 1], operations[i]).value_or(1), 1);
    if (operations[i].issue.is_queued) steps.push_back(step);
    if (step > kLongestPlainIdStep) ++long_steps;
  }
  if (2 * long_steps > operations.size()) return INT64_MAX;
  const auto high = steps.begin() + (std::ssize(steps) * 9 / 10);
  std::ranges::nth_element(steps, high);
  return *high;
}

// Where the device ran dry, the host is taken to have waited for it; else to have run ahead.
void InferIssues(Timeline& operations) {
  const int64_t harmless = HarmlessIdStep(operations);
  int64_t busy_until = operations.front().end_ns;
  operations.front().issue.ready_ns = operations.front().start_ns;
  for (size_t i = 1; i < operations.size(); ++i) {
    Operation& before = operations[i - 1];
    Operation& operation = operations[i];
    Issue& issue = operation.issue;
    const int64_t gap = operation.start_ns - busy_until;
    if (gap > kQueuedGapNs && !issue.is_queued && issue.has_own_launch) {
      issue.ready_ns = operation.start_ns;
      issue.waited_ns = kMostSpanNs;
      issue.resumed_ns = busy_until;
      const int64_t unseen = std::max(IdStep(before, operation).value_or(0), harmless) - harmless;
      issue.calls =
          static_cast<int32_t>(std::min({unseen, gap / kLeastDriverCallNs, kMostCallsCounted}));
    } else {
      issue.ready_ns = std::min(
          operation.start_ns, before.issue.ready_ns + (issue.has_own_launch ? kUsualLaunchNs : 0));
    }
    before.issue.released_ns = std::min(before.end_ns, issue.ready_ns);
    busy_until = std::max(busy_until, operation.end_ns);
  }
  operations.back().issue.released_ns = operations.back().end_ns;
}

// Those of the given threads, by their ends, without the driver's calls inside the runtime's.
std::vector<HostCall> BlockingCalls(std::span<const HostCall> calls,
                                    const std::set<HostThread>& threads) {
  std::vector<HostCall> blocking;
  std::ranges::copy_if(calls, std::back_inserter(blocking), [&](const HostCall& call) {
    return call.blocks && threads.contains(call.thread);
  });
  std::ranges::sort(blocking, {},
                    [](const HostCall& call) { return std::pair(call.start_ns, -call.end_ns); });
  std::map<HostThread, int64_t> covered_until;
  std::erase_if(blocking, [&](const HostCall& call) {
    int64_t& until = covered_until.try_emplace(call.thread, INT64_MIN).first->second;
    if (call.end_ns <= until) return true;
    until = call.end_ns;
    return false;
  });
  std::ranges::stable_sort(blocking, {}, &HostCall::end_ns);
  return blocking;
}

void TakeLaunch(const HostCall& launch, Operation& operation) {
  Issue& issue = operation.issue;
  issue.ready_ns = std::min(operation.start_ns, launch.end_ns + kStartLatencyNs);
  issue.released_ns = launch.end_ns;
  issue.call_ns = launch.end_ns - launch.start_ns;
  issue.calls = 0;
  issue.resumed_ns = std::min(launch.end_ns, operation.start_ns);
  issue.waited_ns =
      issue.has_own_launch
          ? std::max<int64_t>(issue.resumed_ns - launch.start_ns - kSlowestLaunchNs, 0)
          : 0;
}

bool ReadIssues(Timeline& operations, std::span<const HostCall> calls) {
  std::vector<const HostCall*> launches;
  std::set<HostThread> threads;
  for (const Operation& operation : operations) {
    if (const HostCall* launch = launches.emplace_back(FindLaunch(calls, operation)))
      threads.insert(launch->thread);
  }
  const std::vector<HostCall> blocking = BlockingCalls(calls, threads);
  auto next = blocking.begin();
  std::set<const HostCall*> launched;
  for (size_t i = 0; i < operations.size(); ++i) {
    if (launches[i] == nullptr) continue;
    Issue& issue = operations[i].issue;
    issue.has_own_launch = launched.insert(launches[i]).second;
    TakeLaunch(*launches[i], operations[i]);
    const bool was_launch_slow = issue.waited_ns > 0;
    for (; next != blocking.end() && next->end_ns <= launches[i]->start_ns; ++next) {
      ++issue.calls;
      issue.waited_ns = std::min(issue.waited_ns + next->end_ns - next->start_ns + 1, kMostSpanNs);
      if (!was_launch_slow) issue.resumed_ns = next->end_ns;
    }
  }
  return !threads.empty();
}

}  // namespace

bool IsBlockingCall(std::string_view name) {
  if (Contains(name, "Async")) return false;
  return std::ranges::any_of(
      std::array{"Synchronize", "Malloc", "Alloc", "Free", "HostRegister", "HostUnregister"},
      [&](std::string_view word) { return Contains(name, word); });
}

void SortCalls(std::vector<HostCall>& calls) {
  std::ranges::sort(calls, {}, [](const HostCall& call) {
    return std::tuple(call.correlation, call.start_ns, -call.end_ns, call.thread);
  });
}

const HostCall* FindLaunch(std::span<const HostCall> calls, const Operation& operation) {
  if (!operation.correlation) return nullptr;
  const auto same =
      std::ranges::equal_range(calls, operation.correlation, {}, &HostCall::correlation);
  if (same.empty()) return nullptr;
  // Processes count their calls alike, so take the last that began in time.
  const auto late = std::ranges::upper_bound(same, operation.start_ns, {}, &HostCall::start_ns);
  return late == same.begin() ? &same.front() : &*(late - 1);
}

bool DescribeIssues(Timeline& operations, std::span<const HostCall> calls) {
  MarkQueued(operations);
  InferIssues(operations);
  const bool has_calls = ReadIssues(operations, calls);
  // In confidential mode the host waits for each copy to or from it.
  for (size_t i = 1; i < operations.size(); ++i)
    operations[i].issue.calls += operations[i - 1].is_host_copy() ? 1 : 0;
  return has_calls;
}

}  // namespace penrose::tee
