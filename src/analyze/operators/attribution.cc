#include "analyze/operators/attribution.h"

#include <boost/unordered/unordered_flat_map.hpp>

#include "analyze/operators/origins.h"
#include "analyze/sharing.h"

namespace penrose::analyze {
namespace {

// The subject of a call that is a graph's launch, and no operator's.
constexpr uint32_t kGraphLaunch = UINT32_MAX;

// What one call of an operator, or one launch of a graph, put on the GPU.
struct CallWork {
  void Merge(const CallWork& other) {
    time.Merge(other.time);
    hash += other.hash;
    first_group = std::min(first_group, other.first_group);
  }

  LaunchedTime time;
  // Of its kernels.
  uint64_t hash = 0;
  uint32_t first_group = UINT32_MAX;
};

uint64_t HashOfGroup(uint32_t group) {
  const uint64_t bits = (group + uint64_t{1}) * 0x9E3779B97F4A7C15;
  return (bits ^ (bits >> 32)) * 0xD6E8FEB86659FD93;
}

void CountCall(const Record& call, const CallWork& work, Attribution& sums) {
  if (work.time.kernels == 0) return;
  if (call.subject == kGraphLaunch) {
    sums.graphs[{work.time.kernels, work.hash}].Merge({work.time, 1});
  } else {
    ++sums.operators[{call.subject, work.first_group}].calls;
  }
}

struct PartialAttribution {
  void Merge(const PartialAttribution& other) {
    sums.Merge(other.sums);
    MergeInto(open_calls, other.open_calls);
  }
  template <typename Archive>
  void serialize(Archive& archive) {
    archive(sums, open_calls);
  }

  Attribution sums;
  // Those that may have work in other slices too.
  std::map<Record, CallWork> open_calls;
};

class SliceAttribution {
 public:
  SliceAttribution(const Model& model, const timeline::Spool& spool, const Slice& slice)
      : model_(&model),
        spool_(&spool),
        source_(slice.source),
        loaded_(&LoadLaunchedWork(spool, slice, model.process_of_lane)) {}

  PartialAttribution Run(std::span<const Step> steps, const std::map<uint32_t, Extent>& own_times) {
    FindOperators(*model_, *spool_, source_, *loaded_);
    AddOperators(steps);
    AddCalls(own_times);
    if (model_->HasScopes(ScopeKey::kModule)) {
      result_.sums.modules = TimeInside(Record::kScope, [&](uint32_t scope) {
        return model_->scopes[scope].key->kind == ScopeKey::kModule;
      });
    }
    result_.sums.ranges = TimeInside(
        Record::kRange, [&](uint32_t label) { return model_->labels[label].is_programs_own; });
    return std::move(result_);
  }

 private:
  void AddOperators(std::span<const Step> steps) {
    boost::unordered_flat_map<std::pair<uint32_t, uint32_t>, OperatorWork> sums;
    for (size_t i = 0; i < loaded_->works.size(); ++i) {
      const Record& work = loaded_->works[i];
      const uint32_t scope = loaded_->operators[i].subject;
      if (scope == model_->no_operator) continue;
      OperatorWork& sum = sums[{scope, work.subject}];
      sum.durations.Add(work.duration_ns());
      sum.longest.Merge({work});
      if (IsOfAStep(*model_, steps, work, loaded_->launches[i]))
        sum.in_steps_ns += work.duration_ns();
    }
    for (auto& [key, sum] : sums) result_.sums.operators.emplace(key, std::move(sum));
  }

  std::optional<Record> CallOf(size_t i) const {
    if (loaded_->operators[i].subject != model_->no_operator) return loaded_->operators[i];
    const std::optional<timeline::Launch>& launch = loaded_->launches[i];
    if (!launch || launch->subject != static_cast<uint32_t>(timeline::CallKind::kLaunchesGraph))
      return std::nullopt;
    return Record{launch->start_ns, launch->start_ns, 0, launch->lane, kGraphLaunch};
  }

  void AddCalls(const std::map<uint32_t, Extent>& own_times) {
    std::map<Record, CallWork> calls;
    for (size_t i = 0; i < loaded_->works.size(); ++i) {
      const std::optional<Record> call = CallOf(i);
      if (!call) continue;
      const Record& work = loaded_->works[i];
      const Model::Group& group = model_->groups[work.subject];
      // Most calls come in the order of their work.
      CallWork& sum = calls.try_emplace(calls.end(), *call)->second;
      sum.time.Add(group, 1, work.duration_ns());
      if (group.is_kernel()) sum.Merge({{}, HashOfGroup(work.subject), work.subject});
    }
    for (const auto& [call, work] : calls) {
      const auto own = own_times.find(call.lane);
      if (own == own_times.end() ||
          (call.start_ns >= own->second.first_ns && call.end_ns <= own->second.last_ns)) {
        CountCall(call, work, result_.sums);
      } else {
        result_.open_calls.emplace(call, work);
      }
    }
  }

  // By subject. Work in two spans of one subject, as of a recursive module, counts once.
  template <typename IsWanted>
  std::map<uint32_t, LaunchedTime> TimeInside(Record::Kind kind, const IsWanted& is_wanted) const {
    std::map<uint32_t, std::pair<LaunchedTime, std::vector<bool>>> sums_and_counted;
    const auto take = [&](const Record& span, std::span<const Record> inside) {
      if (!is_wanted(span.subject)) return;
      auto& [sum, is_counted] = sums_and_counted[span.subject];
      is_counted.resize(loaded_->works.size());
      for (const Record& moment : inside) {
        if (is_counted[moment.subject]) continue;
        is_counted[moment.subject] = true;
        const Record& work = loaded_->works[moment.subject];
        sum.Add(model_->groups[work.subject], 1, work.duration_ns());
      }
    };
    VisitEnclosing(*model_, *spool_, source_, kind, *loaded_, take);
    std::map<uint32_t, LaunchedTime> sums;
    for (const auto& [subject, entry] : sums_and_counted) sums.emplace(subject, entry.first);
    return sums;
  }

  const Model* model_;
  const timeline::Spool* spool_;
  int64_t source_;
  LaunchedWork* loaded_;
  PartialAttribution result_;
};

bool HasAnyOrigins(const Model::Process& process) {
  return process.streams.scopes > 0 || process.host.graph_calls > 0 ||
         (process.has_launch_calls() && process.has_host_spans());
}

}  // namespace

void LaunchedTime::Add(const Model::Group& group, int64_t works, Wide time_ns) {
  if (group.is_copy()) copy_ns += time_ns;
  if (!group.is_kernel()) return;
  kernels += works;
  kernel_ns += time_ns;
}

void LaunchedTime::Merge(const LaunchedTime& other) {
  kernel_ns += other.kernel_ns;
  copy_ns += other.copy_ns;
  kernels += other.kernels;
}

void OperatorWork::Merge(const OperatorWork& other) {
  durations.Merge(other.durations);
  longest.Merge(other.longest);
  in_steps_ns += other.in_steps_ns;
  calls += other.calls;
}

void GraphWork::Merge(const GraphWork& other) {
  time.Merge(other.time);
  calls += other.calls;
}

void Attribution::Merge(const Attribution& other) {
  MergeInto(operators, other.operators);
  MergeInto(graphs, other.graphs);
  MergeInto(modules, other.modules);
  MergeInto(ranges, other.ranges);
}

Attribution AttributeWork(const Model& model, std::span<const Step> steps,
                          const timeline::Spool& spool, std::span<const Slice> slices,
                          const LaunchTimes& launch_times, size_t threads, Team& team) {
  if (std::ranges::none_of(model.processes, HasAnyOrigins)) return {};
  PartialAttribution all;
  MergeOverShare(slices, threads, team, all, [&](size_t slice) {
    return SliceAttribution(model, spool, slices[slice]).Run(steps, launch_times.OwnTimesOf(slice));
  });
  MergeAtRoot(team, all);
  for (const auto& [call, work] : all.open_calls) CountCall(call, work, all.sums);
  return FromRoot(team, std::move(all.sums));
}

}  // namespace penrose::analyze
