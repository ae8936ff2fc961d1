#include "analyze/page/common_clock.h"

#include <numeric>

namespace penrose::analyze {
namespace {

// By source: the first of the sources that collectives tie it to.
std::vector<int64_t> LeadingSources(const Analysis& analysis) {
  const Model& model = analysis.model;
  std::vector<int64_t> leaders(model.sources.size());
  std::iota(leaders.begin(), leaders.end(), 0);
  for (size_t device = 0; device < model.devices.size(); ++device) {
    const int64_t master = model.devices[analysis.collectives.clocks[device].master].source;
    int64_t& leader = leaders[model.devices[device].source];
    leader = std::min(leader, leaders[master]);
  }
  return leaders;
}

}  // namespace

CommonClock::CommonClock(const Analysis& analysis) : model_(&analysis.model) {
  const std::vector<int64_t> leaders = LeadingSources(analysis);
  std::map<int64_t, Extent> work_by_leader;
  for (size_t number = 0; const Model::Process& process : model_->processes) {
    const Wide offset_ns = analysis.clock_offsets_ns[number++];
    if (const Extent& work = process.streams.work; !work.empty()) {
      work_by_leader[leaders[process.key[0]]].Add(Narrow(work.first_ns + offset_ns),
                                                  Narrow(work.last_ns + offset_ns));
    }
  }
  std::vector<std::pair<int64_t, Extent>> jobs(work_by_leader.begin(), work_by_leader.end());
  std::ranges::sort(jobs, {}, [](const auto& job) { return job.second.first_ns; });
  std::map<int64_t, int64_t> origins_ns;
  Extent run;
  for (const auto& [leader, work] : jobs) {
    if (!run.empty() && work.first_ns > run.last_ns) {
      has_separate_runs_ = true;
      run = {};
    }
    run.Merge(work);
    origins_ns[leader] = run.first_ns;
    length_ns_ = std::max(length_ns_, run.length_ns());
  }
  for (size_t number = 0; const Model::Process& process : model_->processes) {
    shifts_ns_.push_back(Wide{analysis.clock_offsets_ns[number++]} -
                         origins_ns[leaders[process.key[0]]]);
  }
}

int64_t CommonClock::DriftNs(const Collectives& collectives) const {
  int64_t most_ns = 0;
  for (const Collective& collective : collectives.all) {
    Extent last_arrival;
    for (const auto& [position, wait_ns] : collective.members) {
      const CollectiveCall& call = collectives.calls[position];
      const int64_t time_ns =
          FromProcess(model_->process_of_lane[call.lane], call.start_ns) + wait_ns;
      last_arrival.Add(time_ns, time_ns);
    }
    most_ns = std::max(most_ns, last_arrival.length_ns());
  }
  return most_ns;
}

Json CommonClock::ToJson(const std::optional<Moment>& moment) const {
  if (!moment) return nullptr;
  return {{"track", moment->device},
          {"from_ns", FromDevice(moment->device, moment->time.first_ns)},
          {"to_ns", FromDevice(moment->device, moment->time.last_ns)}};
}

}  // namespace penrose::analyze
