#include "analyze/collectives/collectives.h"

#include "analyze/collectives/clock_search.h"
#include "analyze/collectives/pairing.h"
#include "analyze/contradictions.h"

namespace penrose::analyze {
namespace {

// Where traces do not name process groups, each round of matching finds the next one.
constexpr int kMostMatchingRounds = 8;
// So many GPUs beside each are tried for having its clock, and calls for being its partner.
constexpr size_t kMostNeighbours = 16;
// Each may take a tenth of a second.
constexpr int64_t kMostFailedSearches = 100;

// The calls of one process group, or all those whose group is not named.
struct Communicator {
  bool is_named = false;
  std::map<uint32_t, CallSequence> by_device;
};

class CollectiveMatcher {
 public:
  CollectiveMatcher(const Model& model, std::vector<CollectiveCall> calls, int64_t world_size)
      : model_(&model),
        has_all_ranks_(world_size <= std::ssize(model.devices)),
        result_{.calls = std::move(calls)} {
    for (uint32_t device = 0; device < model.devices.size(); ++device) {
      const Extent& work = model.devices[device].totals.work;
      result_.clocks.push_back({device});
      to_master_.push_back({work.empty() ? 0 : work.first_ns + (work.length_ns() / 2)});
    }
  }

  Collectives Run() {
    for (Communicator& communicator : Communicators()) {
      if (!communicator.is_named && communicator.by_device.size() > 1) {
        TieNeighbours(communicator, FindSlightShift, INT64_MAX);
        TieNeighbours(communicator, FindExactShift, kMostFailedSearches);
      }
      for (int round = 0; round < kMostMatchingRounds && communicator.by_device.size() > 1; ++round)
        MatchWithBusiest(communicator);
      for (const auto& [device, calls] : communicator.by_device) {
        for (const CollectiveCall* call : calls) Add({{call, call->start_ns}}, device);
      }
    }
    MatchSendsAndReceives();
    for (size_t i = 0; i < result_.all.size(); ++i)
      result_.all[i].start_ns += to_master_[timing_devices_[i]].ShiftAt(result_.all[i].start_ns);
    std::ranges::stable_sort(result_.all, {}, &Collective::start_ns);
    result_.collective_of_call.resize(result_.calls.size());
    for (uint32_t i = 0; i < result_.all.size(); ++i) {
      for (const Collective::Member& member : result_.all[i].members)
        result_.collective_of_call[member.call] = i;
    }
    return std::move(result_);
  }

 private:
  struct Arrival {
    const CollectiveCall* call;
    // On the clock of one of the collective's devices.
    int64_t time_ns;
  };

  uint32_t DeviceOf(const CollectiveCall& call) const { return model_->lanes[call.lane].device; }
  bool AreTied(uint32_t a, uint32_t b) const {
    return result_.clocks[a].master == result_.clocks[b].master;
  }
  // Two files of one rank are two runs.
  bool MayBeOfOneJob(uint32_t a, uint32_t b) const {
    return model_->devices[a].source == model_->devices[b].source ||
           model_->devices[a].rank != model_->devices[b].rank;
  }
  // One profiler's clock is better than the ends, which differ by some microseconds.
  bool IsOneClock(uint32_t a, uint32_t b, const ClockMap& map) const {
    return model_->devices[a].source == model_->devices[b].source &&
           std::abs(map.shift_ns) <= kClockSlackNs && map.drift == 0;
  }

  // The one with the most calls comes first, as it tells the clocks best.
  std::vector<Communicator> Communicators() const {
    std::map<std::string_view, std::map<uint32_t, CallSequence>> by_group;
    for (const CollectiveCall& call : result_.calls) {
      if (!IsSendOrRecv(call.operation))
        by_group[model_->scopes[call.scope].key->group][DeviceOf(call)].push_back(&call);
    }
    std::vector<Communicator> all;
    for (auto& [group, by_device] : by_group) {
      for (auto& [device, calls] : by_device)
        std::ranges::stable_sort(calls, {}, &CollectiveCall::end_ns);
      all.push_back({!group.empty(), std::move(by_device)});
    }
    std::ranges::stable_sort(all, std::greater(), [](const Communicator& communicator) {
      return communicator.by_device.begin()->second.size();
    });
    return all;
  }

  // Groups that run side by side are alike, so some shift would roughly fit any two GPUs. Hence
  // those that surely share a group are tied first, and the others through them.
  template <typename FindShift>
  void TieNeighbours(const Communicator& communicator, const FindShift& find_shift,
                     int64_t most_failures) {
    const std::map<uint32_t, CallSequence>& all = communicator.by_device;
    for (auto own = all.begin(); own != all.end() && most_failures > 0; ++own) {
      auto other = own;
      for (size_t tried = 0; tried < kMostNeighbours && other != all.begin(); ++tried) {
        --other;
        const auto [a, b] = std::pair(own->first, other->first);
        if (AreTied(a, b) || !MayBeOfOneJob(a, b)) continue;
        if (const std::optional<ClockMap> map = find_shift(own->second, other->second)) {
          Tie(a, b, *map);
        } else {
          --most_failures;
        }
      }
    }
  }

  // Takes the calls of the device that has the most out of the communicator, with their partners.
  void MatchWithBusiest(Communicator& communicator) {
    std::map<uint32_t, CallSequence>& all = communicator.by_device;
    const auto busiest = all.extract(
        std::ranges::max_element(all, {}, [](const auto& entry) { return entry.second.size(); }));
    const CallSequence& reference = busiest.mapped();
    std::vector<std::vector<Arrival>> arrivals;
    for (const CollectiveCall* call : reference) arrivals.push_back({{call, call->start_ns}});
    for (auto& [device, calls] : all) {
      for (const CallPair& pair : Pair(calls, reference, communicator.is_named)) {
        const CollectiveCall* call = std::exchange(calls[pair.own], nullptr);
        arrivals[pair.reference].push_back({call, call->start_ns + pair.shift_ns});
      }
      std::erase(calls, nullptr);
    }
    std::erase_if(all, [](const auto& entry) { return entry.second.empty(); });
    for (std::vector<Arrival>& own : arrivals) Add(std::move(own), busiest.key());
  }

  // Also ties the two devices' clocks together.
  std::vector<CallPair> Pair(const CallSequence& calls, const CallSequence& reference,
                             bool is_one_group) {
    const uint32_t device = DeviceOf(*calls[0]);
    const uint32_t other = DeviceOf(*reference[0]);
    if (!MayBeOfOneJob(device, other)) return {};
    const bool are_tied = AreTied(device, other);
    const std::optional<ClockMap> start = are_tied
                                              ? to_master_[device].Then(to_master_[other].Inverse())
                                              : FindClockShift(calls, reference);
    if (!start) return {};
    auto [pairs, clock] = PairCalls(calls, reference, *start, is_one_group);
    if (pairs.empty()) return {};
    if (IsOneClock(device, other, clock)) {
      for (CallPair& pair : pairs) pair.shift_ns = 0;
    }
    if (!are_tied) Tie(device, other, clock);
    return std::move(pairs);
  }

  // A send and its receive end together, on the clocks as they are by now.
  void MatchSendsAndReceives() {
    const auto offset_of = [&](const CollectiveCall* call) {
      return to_master_[DeviceOf(*call)].ShiftAt(call->end_ns);
    };
    const auto end_of = [&](const CollectiveCall* call) { return call->end_ns + offset_of(call); };
    CallSequence calls;
    for (const CollectiveCall& call : result_.calls) {
      if (IsSendOrRecv(call.operation)) calls.push_back(&call);
    }
    std::ranges::stable_sort(calls, {}, end_of);
    for (size_t i = 0; i < calls.size(); ++i) {
      const CollectiveCall* call = calls[i];
      if (call == nullptr) continue;
      const uint32_t device = DeviceOf(*call);
      std::vector<Arrival> arrivals = {{call, call->start_ns}};
      for (size_t j = i + 1; j < std::min(calls.size(), i + kMostNeighbours); ++j) {
        const CollectiveCall* other = calls[j];
        if (other == nullptr || DeviceOf(*other) == device || !MayBeOneCollective(*call, *other) ||
            !MayBeOfOneJob(device, DeviceOf(*other)) || end_of(other) - end_of(call) > kEndSlackNs)
          continue;
        arrivals.push_back({other, other->start_ns + offset_of(other) - offset_of(call)});
        calls[j] = nullptr;
        break;
      }
      Add(std::move(arrivals), device);
    }
  }

  // `map` leads from the first one's clock to the other's.
  void Tie(uint32_t device, uint32_t other, ClockMap map) {
    if (IsOneClock(device, other, map)) map = {map.at_ns};
    map = to_master_[device].Inverse().Then(map).Then(to_master_[other]);
    uint32_t from = result_.clocks[device].master;
    uint32_t to = result_.clocks[other].master;
    if (from < to) {
      std::swap(from, to);
      map = map.Inverse();
    }
    for (size_t i = 0; i < to_master_.size(); ++i) {
      if (result_.clocks[i].master != from) continue;
      to_master_[i] = to_master_[i].Then(map);
      result_.clocks[i] = {to, to_master_[i].shift_ns};
    }
  }

  void Add(std::vector<Arrival> arrivals, uint32_t timing_device) {
    std::ranges::stable_sort(arrivals, std::greater(), &Arrival::time_ns);
    const CollectiveCall& last = *arrivals[0].call;
    Collective collective{.operation = last.operation,
                          .start_ns = arrivals[0].time_ns,
                          .duration_ns = last.duration_ns()};
    for (const auto& [call, time_ns] : arrivals) {
      const ScopeKey& scope = *model_->scopes[call->scope].key;
      collective.bytes = std::max(collective.bytes, scope.bytes);
      collective.ranks = std::max(collective.ranks, scope.ranks);
      collective.members.push_back(
          {static_cast<uint32_t>(call - result_.calls.data()), collective.start_ns - time_ns});
      if (!IsRooted(last.operation))
        collective.duration_ns = std::min(collective.duration_ns, call->duration_ns());
    }
    if (IsSendOrRecv(last.operation)) collective.ranks = 2;
    if (!collective.ranks) {
      if (has_all_ranks_ && collective.is_matched()) collective.ranks = std::ssize(arrivals);
      // A range that does not give the ranks has only the size of the input.
      if (last.operation == Operation::kAllGather)
        collective.bytes = trace::Times(collective.bytes, collective.ranks.value_or(1));
    }
    result_.all.push_back(std::move(collective));
    timing_devices_.push_back(timing_device);
  }

  const Model* model_;
  bool has_all_ranks_;
  Collectives result_;
  // By device.
  std::vector<ClockMap> to_master_;
  // Indexed like `result_.all`: on whose clock its start is, until the end.
  std::vector<uint32_t> timing_devices_;
};

}  // namespace

const Collective* Collectives::Find(const Record& work) const {
  const auto place_of = [](const CollectiveCall& call) {
    return std::tuple(call.lane, call.start_ns, call.end_ns);
  };
  const std::tuple place(work.lane, work.start_ns, work.end_ns);
  const auto call = std::ranges::lower_bound(calls, place, {}, place_of);
  if (call == calls.end() || place_of(*call) != place) return nullptr;
  return &all[collective_of_call[call - calls.begin()]];
}

Collectives MatchCollectives(const Model& model, std::vector<CollectiveCall> calls,
                             int64_t world_size) {
  return CollectiveMatcher(model, std::move(calls), world_size).Run();
}

std::optional<Collectives> SelectCollectives(const Collectives& whole,
                                             std::span<const CollectiveCall> calls) {
  std::map<const Collective*, std::vector<Collective::Member>> kept;
  for (uint32_t position = 0; const CollectiveCall& call : calls) {
    const Collective* collective = whole.Find({call.start_ns, call.end_ns, 0, call.lane});
    if (collective == nullptr) return std::nullopt;
    const auto member = std::ranges::find(collective->members, call.lane, [&](const auto& own) {
      return whole.calls[own.call].lane;
    });
    kept[collective].push_back({position++, member->wait_ns});
  }
  Collectives part{.calls = {calls.begin(), calls.end()},
                   .collective_of_call = std::vector<uint32_t>(calls.size()),
                   .clocks = whole.clocks};
  for (auto& [collective, members] : kept) {
    std::ranges::stable_sort(members, {}, &Collective::Member::wait_ns);
    // The last to arrive may not be selected.
    const int64_t earlier_ns = members[0].wait_ns;
    for (Collective::Member& member : members) {
      member.wait_ns -= earlier_ns;
      part.collective_of_call[member.call] = static_cast<uint32_t>(part.all.size());
    }
    Collective& own = part.all.emplace_back(*collective);
    own.start_ns -= earlier_ns;
    own.members = std::move(members);
  }
  return part;
}

std::vector<int64_t> ClockOffsets(const Model& model, const Collectives& collectives) {
  // A process takes its device's clock, and failing that its rank's.
  std::map<std::pair<int64_t, int64_t>, int64_t> by_rank;
  std::map<uint32_t, int64_t> by_process;
  for (size_t device = 0; device < model.devices.size(); ++device) {
    const int64_t offset_ns = collectives.clocks[device].offset_ns;
    if (!model.devices[device].is_main && offset_ns == 0) continue;
    const uint32_t process = model.devices[device].process;
    by_process.try_emplace(process, offset_ns);
    by_rank.try_emplace({model.processes[process].key[0], model.processes[process].key[1]},
                        offset_ns);
  }
  std::vector<int64_t> offsets;
  for (uint32_t process = 0; process < model.processes.size(); ++process) {
    const ProcessKey& key = model.processes[process].key;
    offsets.push_back(by_process.contains(process) ? by_process[process]
                                                   : by_rank[{key[0], key[1]}]);
  }
  return offsets;
}

}  // namespace penrose::analyze
