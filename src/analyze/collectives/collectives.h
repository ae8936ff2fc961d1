#pragma once

#include "analyze/collectives/calls.h"

namespace penrose::analyze {

// The calls of all traced GPUs that are one collective.
struct Collective {
  struct Member {
    // A position in Collectives::calls.
    uint32_t call;
    // How long before the last GPU it arrived.
    int64_t wait_ns;
  };
  bool is_matched() const { return members.size() > 1; }
  // From the first arrival to the last.
  int64_t skew_ns() const { return members.back().wait_ns; }

  Operation operation = Operation::kUnknown;
  std::optional<int64_t> bytes;
  // Traced or not.
  std::optional<int64_t> ranks;
  // The last arrival, on the common clock.
  int64_t start_ns = 0;
  // Without the waiting for traced GPUs.
  int64_t duration_ns = 0;
  // The last to arrive comes first.
  std::vector<Member> members;
};

// How a device's clock relates to the others'.
struct Clock {
  // The first of the devices that collectives tie it to.
  uint32_t master = 0;
  // What to add to its times to have the master's, in the middle of its work.
  int64_t offset_ns = 0;
};

struct Collectives {
  const CollectiveCall& LastOf(const Collective& collective) const {
    return calls[collective.members[0].call];
  }
  // Null if the work is no collective's.
  const Collective* Find(const Record& work) const;

  // Sorted.
  std::vector<CollectiveCall> calls;
  // In the order of time.
  std::vector<Collective> all;
  // Indexed like `calls`: positions in `all`.
  std::vector<uint32_t> collective_of_call;
  // By device.
  std::vector<Clock> clocks;
};

// `world_size` is the number of ranks that the traces say their job has, or 0.
Collectives MatchCollectives(const Model& model, std::vector<CollectiveCall> calls,
                             int64_t world_size);

// The collectives of the `whole` run that `calls`, which are a selected part of its calls, belong
// to. A few calls alone could be paired wrongly. Empty if the whole lacks any of them, as it may if
// it has too many.
std::optional<Collectives> SelectCollectives(const Collectives& whole,
                                             std::span<const CollectiveCall> calls);

// By process: what to add to its times to put all ranks on one clock. It is 0 if nothing tells.
std::vector<int64_t> ClockOffsets(const Model& model, const Collectives& collectives);

}  // namespace penrose::analyze
