#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <map>
#include <set>

#include "tee/host_calls.h"
#include "trace/timeline/time_account.h"

// Works out what the host was doing when it issued each operation. A device's operations go twice,
// in order, with the call that launched each: through an IssueSurvey, and then an IssueDescriber.
namespace penrose::tee {

// Work that is already queued follows within this time.
constexpr int64_t kQueuedGapNs = 2000;

// Compares each operation with those before it.
class IssueOrder {
 public:
  explicit IssueOrder(std::span<const uint32_t> process_of_lane)
      : process_of_lane_(process_of_lane) {}

  struct Position {
    // As in Issue, from the operation before it in its stream.
    bool is_queued = false;
    bool has_own_launch = true;
    // How far the correlation id has moved since the device's last operation: one for each call.
    std::optional<int64_t> id_step;
  };
  Position Next(const RecordedOperation& operation);

 private:
  std::optional<int64_t> IdStep(const RecordedOperation& before,
                                const RecordedOperation& operation) const;

  std::span<const uint32_t> process_of_lane_;
  std::optional<RecordedOperation> last_;
  std::map<uint32_t, RecordedOperation> last_in_stream_;
};

// What can only be known from all of a device's operations.
class IssueSurvey {
 public:
  explicit IssueSurvey(std::span<const uint32_t> process_of_lane) : order_(process_of_lane) {}

  void Add(const RecordedOperation& operation, const std::optional<timeline::Launch>& launch);

  // Frameworks make many calls that never reach the driver. This is how many may come between two
  // operations without being charged.
  int64_t HarmlessIdStep() const;
  const std::set<uint32_t>& launching_threads() const { return launching_threads_; }

 private:
  IssueOrder order_;
  int64_t operations_ = 0;
  int64_t long_steps_ = 0;
  // How often each step came before queued work. It starts with one step of 1.
  std::map<int64_t, int64_t> queued_steps_ = {{1, 1}};
  std::set<uint32_t> launching_threads_;
};

class IssueDescriber {
 public:
  // All must outlast it.
  IssueDescriber(const IssueSurvey& survey, const BlockingCalls& blocking,
                 std::span<const uint32_t> process_of_lane);

  // An operation is complete only once the next has come, so this returns the one before.
  std::optional<Operation> Add(const RecordedOperation& recorded,
                               const std::optional<timeline::Launch>& launch);
  // Returns the last.
  std::optional<Operation> Finish() const { return last_; }

 private:
  void Infer(Operation& operation, std::optional<int64_t> id_step);
  void Read(Operation& operation, const timeline::Launch& launch);
  bool IsFirstOf(const timeline::Launch& launch, int64_t correlation);

  const std::set<uint32_t>* launching_threads_;
  int64_t harmless_id_step_;
  BlockingCalls::Cursor next_blocking_;
  IssueOrder order_;
  std::optional<timeline::TimeAccount> account_;
  std::optional<Operation> last_;
  bool has_last_a_launch_ = false;
  // As inferred, even where the launch says better.
  int64_t last_ready_ns_ = 0;
  // Hashes of the latest launches, and of as many before those.
  boost::unordered_flat_set<uint64_t> recent_launches_;
  boost::unordered_flat_set<uint64_t> older_launches_;
};

}  // namespace penrose::tee
