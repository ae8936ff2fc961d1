#include "analyze/path/critical_path.h"

#include "analyze/contradictions.h"
#include "analyze/path/dependencies.h"

namespace penrose::analyze {
namespace {

// Each may need an excerpt of its own.
constexpr int kMostExcerpts = 200;

PathCause CauseOf(const Model::Group& group) {
  if (group.is_copy()) return PathCause::kCopy;
  return group.activity == timeline::kCommunication ? PathCause::kCommunication
                                                    : PathCause::kCompute;
}

class PathWalk {
 public:
  using Work = ProcessExcerpt::Work;

  // Without `collectives` it stays on one process.
  PathWalk(const Model& model, const Collectives* collectives, const LoadExcerpt& load,
           int64_t length_ns)
      : model_(&model), collectives_(collectives), load_(&load), left_ns_(length_ns) {}

  std::optional<PathTime> FromEnd(uint32_t process, int64_t end_ns) {
    const Dependencies* own = Enter(process, end_ns, left_ns_);
    if (own == nullptr) return std::nullopt;
    const Work* last = own->EndingAt(end_ns);
    last = last != nullptr ? last : ThroughHost();
    return Finish(last != nullptr ? Through(*last) : nullptr);
  }

  std::optional<PathTime> FromStartOf(const CollectiveCall& call) {
    const Dependencies* own = Enter(model_->lanes[call.lane].process, call.start_ns, left_ns_);
    if (own == nullptr) return std::nullopt;
    return Finish(own->Find(call.lane, call.start_ns));
  }

 private:
  struct Loaded {
    Extent time;
    Dependencies dependencies;
  };

  // The walk is at the start of `work`.
  PathTime Finish(const Work* work) {
    while (work != nullptr && left_ns_ > 0) {
      const Work* before = ToWorkBefore(*work);
      work = before != nullptr ? Through(*before) : nullptr;
    }
    Spend(PathCause::kUnknown, model_->no_operator, now_ns_ - left_ns_);
    return std::move(path_);
  }

  // Goes on at that time of the process. Null, with nothing changed, if it cannot be loaded.
  const Dependencies* Enter(uint32_t process, int64_t time_ns, int64_t length_ns) {
    auto loaded = loaded_.find(process);
    if (loaded == loaded_.end() || time_ns > loaded->second.time.last_ns ||
        time_ns - length_ns < loaded->second.time.first_ns) {
      // With room for the ranks' clocks to differ when it comes back.
      const Extent time{time_ns - length_ns - (length_ns / 16) - kClockSlackNs, time_ns};
      std::optional<ProcessExcerpt> excerpt =
          ++excerpts_ <= kMostExcerpts ? (*load_)(process, time) : std::nullopt;
      if (!excerpt) return nullptr;
      size_t records = excerpt->size();
      for (const auto& [other, own] : loaded_) records += own.dependencies.size();
      if (records > kMostExcerptRecords) loaded_.clear();
      loaded_.erase(process);
      loaded =
          loaded_.emplace(process, Loaded{time, {*model_, process, *std::move(excerpt), time_ns}})
              .first;
    }
    process_ = process;
    now_ns_ = time_ns;
    left_ns_ = length_ns;
    return own_ = &loaded->second.dependencies;
  }

  // Moves back to that time, as far as the path goes.
  int64_t MoveTo(int64_t time_ns, PathCause cause) {
    const int64_t moved_ns = now_ns_ - std::clamp(time_ns, now_ns_ - left_ns_, now_ns_);
    now_ns_ -= moved_ns;
    left_ns_ -= moved_ns;
    if (moved_ns == 0) return 0;
    path_.by_process[process_] += moved_ns;
    if (collectives_ != nullptr)
      path_.segments.push_back({process_, cause, {now_ns_, now_ns_ + moved_ns}});
    return moved_ns;
  }

  void Spend(PathCause cause, uint32_t scope, int64_t from_ns) {
    if (const int64_t moved_ns = MoveTo(from_ns, cause))
      path_.by_operator[{cause, scope}] += moved_ns;
  }

  // Returns the work at whose start it ends: this one, or that of the GPU which this one waited
  // for.
  const Work* Through(const Work& work) {
    const Record record = work.record;
    const uint32_t scope = work.scope;
    const PathCause cause = CauseOf(model_->groups[record.subject]);
    const Collective* collective = collectives_ != nullptr ? collectives_->Find(record) : nullptr;
    if (collective != nullptr && collective->is_matched()) {
      const CollectiveCall& last = collectives_->LastOf(*collective);
      const int64_t arrival_ns = record.end_ns - last.duration_ns();
      if (arrival_ns > record.start_ns + kHandOverNs && arrival_ns < now_ns_) {
        Spend(cause, scope, arrival_ns);
        if (left_ns_ == 0) return nullptr;
        if (Enter(model_->lanes[last.lane].process, last.start_ns, left_ns_) != nullptr)
          return own_->Find(last.lane, last.start_ns);
      }
    }
    Spend(cause, scope, record.start_ns);
    return &work;
  }

  // From the start of `work` to the end of the work that it waited for, through the host if need
  // be.
  const Work* ToWorkBefore(const Work& work) {
    if (const Work* before = own_->WorkBefore(work)) {
      const bool is_explained = work.launch || now_ns_ - before->record.end_ns <= kHandOverNs;
      Spend(is_explained ? PathCause::kBetweenKernels : PathCause::kUnknown, work.scope,
            before->record.end_ns);
      return before;
    }
    if (!work.launch) return nullptr;
    Spend(PathCause::kLaunch, work.scope, work.launch->start_ns);
    return ThroughHost();
  }

  const Work* ThroughHost() {
    const Work* awaited = own_->AwaitedBy(now_ns_);
    const int64_t to_ns = now_ns_;
    MoveTo(awaited != nullptr ? awaited->record.end_ns : own_->recorded_from_ns(),
           PathCause::kHost);
    path_.precedes_recording = awaited == nullptr && left_ns_ > 0;
    size_t cursor = own_->operators().CursorAt(now_ns_);
    own_->operators().Divide(now_ns_, to_ns, cursor, [&](uint32_t scope, int64_t from, int64_t to) {
      path_.by_operator[{PathCause::kHost, scope}] += to - from;
    });
    cursor = own_->ranges().CursorAt(now_ns_);
    own_->ranges().Divide(now_ns_, to_ns, cursor, [&](uint32_t label, int64_t from, int64_t to) {
      path_.host_ranges[label] += to - from;
    });
    return awaited;
  }

  const Model* model_;
  const Collectives* collectives_;
  const LoadExcerpt* load_;
  std::map<uint32_t, Loaded> loaded_;
  int excerpts_ = 0;
  // Where it is, on that process's clock, and how much further back it has to go.
  uint32_t process_ = 0;
  const Dependencies* own_ = nullptr;
  int64_t now_ns_ = 0;
  int64_t left_ns_;
  PathTime path_;
};

}  // namespace

std::string_view NameOf(PathCause cause) {
  return std::array{"compute", "communication", "copy",   "between_kernels",
                    "launch",  "host",          "unknown"}
      .at(static_cast<size_t>(cause));
}

std::map<PathCause, int64_t> PathTime::ByCause() const {
  std::map<PathCause, int64_t> times;
  for (const auto& [key, time_ns] : by_operator) times[key.first] += time_ns;
  return times;
}

std::optional<CriticalPath> FindCriticalPath(const Model& model, std::span<const Step> steps,
                                             const Collectives& collectives,
                                             const LoadExcerpt& load) {
  CriticalPath longest;
  for (uint32_t process = 0; process < model.processes.size(); ++process) {
    const std::span<const Step> own = std::ranges::equal_range(steps, process, {}, &Step::process);
    CriticalPath path{.process = process, .time = model.processes[process].streams.work};
    // Between tracing windows nothing is known.
    if ((own.empty() && !steps.empty()) || model.processes[process].host.windows > 1) continue;
    if (!own.empty()) path = {process, TypicalStep(own).number, TypicalStep(own).gpu};
    if (path.time.length_ns() > longest.time.length_ns()) longest = path;
  }
  if (longest.time.length_ns() == 0) return std::nullopt;
  std::optional<PathTime> parts = PathWalk(model, &collectives, load, longest.time.length_ns())
                                      .FromEnd(longest.process, longest.time.last_ns);
  if (!parts) return std::nullopt;
  longest.parts = *std::move(parts);
  return longest;
}

std::optional<PathTime> PathToArrival(const Model& model, const Collectives& collectives,
                                      const Collective& collective, const LoadExcerpt& load) {
  return PathWalk(model, nullptr, load, collective.skew_ns())
      .FromStartOf(collectives.LastOf(collective));
}

}  // namespace penrose::analyze
