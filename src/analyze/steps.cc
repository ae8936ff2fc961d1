#include "analyze/steps.h"

#include "analyze/contradictions.h"
#include "analyze/sharing.h"

namespace penrose::analyze {
namespace {

using timeline::StepMark;

// Where among a process's marks some work was launched.
struct Place {
  auto operator<=>(const Place&) const = default;

  // The first mark that had not ended by then, or kAfterAll.
  size_t mark;
  bool is_inside;
};
constexpr size_t kAfterAll = SIZE_MAX;

// Work that follows on in one place.
struct Stretch {
  void Add(const Record& work, const Model::Group& group) {
    const WorkSum one{{work.start_ns, work.end_ns},
                      group.is_kernel() ? 1 : 0,
                      group.is_kernel() ? work.duration_ns() : 0,
                      group.is_graph() ? work.duration_ns() : 0};
    by_group[work.subject].Merge(one);
    starts[work.lane].Add(work.start_ns, work.start_ns);
  }
  template <typename Archive>
  void serialize(Archive& archive) {
    archive(place, by_group, starts);
  }

  // Empty if it is that of the last work of an earlier slice.
  std::optional<Place> place;
  std::map<uint32_t, WorkSum> by_group;
  std::map<uint32_t, Extent> starts;
};

struct Placement {
  void Merge(const Placement& other) {
    MergeInto(by_place, other.by_place);
    MergeInto(by_group, other.by_group);
    MergeInto(selected_starts, other.selected_starts);
    openings.insert(other.openings.begin(), other.openings.end());
    last_places.insert(other.last_places.begin(), other.last_places.end());
  }
  template <typename Archive>
  void serialize(Archive& archive) {
    archive(by_place, by_group, selected_starts, openings, last_places);
  }

  std::map<Place, WorkSum> by_place;
  std::map<uint32_t, WorkSum> by_group;
  std::map<uint32_t, Extent> selected_starts;
  // By process and slice: the work whose place the slice could not tell, and its last work's place.
  std::map<std::pair<uint32_t, size_t>, Stretch> openings;
  std::map<std::pair<uint32_t, size_t>, Place> last_places;
};

class StepTimer {
 public:
  StepTimer(const Model& model, std::span<const StepMark> marks, StepRange selected)
      : model_(&model), marks_(marks), selected_(selected), by_process_(model.processes.size()) {
    for (uint32_t process = 0; process < by_process_.size(); ++process)
      by_process_[process] = std::ranges::equal_range(marks, process, {}, &StepMark::process);
  }

  // Work whose launch call is not recorded goes with the work that started before it.
  Placement PlaceSlice(size_t slice, const LaunchedWork& loaded) const {
    Placement placement;
    std::map<uint32_t, Stretch> open;
    const auto close = [&](uint32_t process, Stretch& stretch) {
      if (stretch.place) {
        Add(stretch, *stretch.place, placement);
        placement.last_places[{process, slice}] = *stretch.place;
      } else {
        placement.openings[{process, slice}] = stretch;
      }
    };
    for (size_t i = 0; i < loaded.works.size(); ++i) {
      const Record& work = loaded.works[i];
      const uint32_t process = model_->lanes[work.lane].process;
      if (by_process_[process].empty()) continue;
      const std::optional<Place> place = PlaceOf(process, work, loaded.launches[i]);
      if (!place && model_->processes[process].IsLeftOver(work)) {
        Stretch alone;
        alone.Add(work, model_->groups[work.subject]);
        Add(alone, BeforeAll(process), placement);
        continue;
      }
      Stretch& stretch = open[process];
      if (place && place != stretch.place) {
        close(process, stretch);
        stretch = {place};
      }
      stretch.Add(work, model_->groups[work.subject]);
    }
    for (auto& [process, stretch] : open) close(process, stretch);
    return placement;
  }

  Steps Finish(Placement placement) const {
    for (const auto& [key, opening] : placement.openings) {
      const auto next = placement.last_places.lower_bound(key);
      const bool follows =
          next != placement.last_places.begin() && std::prev(next)->first.first == key.first;
      Add(opening, follows ? std::prev(next)->second : BeforeAll(key.first), placement);
    }
    Steps steps{.by_group = std::move(placement.by_group),
                .selected_starts = std::move(placement.selected_starts)};
    for (const std::span<const StepMark> own : by_process_)
      AddSteps(own, placement.by_place, steps);
    return steps;
  }

 private:
  size_t PositionOf(const StepMark& mark) const { return &mark - marks_.data(); }
  Place BeforeAll(uint32_t process) const { return {PositionOf(by_process_[process][0]), false}; }

  std::optional<Place> PlaceOf(uint32_t process, const Record& work,
                               const std::optional<timeline::Launch>& launch) const {
    const std::span<const StepMark> own = by_process_[process];
    int64_t time_ns = work.start_ns;
    if (model_->processes[process].has_launch_calls() && !IsMarkedOnGpu(*model_, own[0])) {
      if (!launch) return std::nullopt;
      time_ns = launch->start_ns;
    }
    const auto mark = std::ranges::upper_bound(own, time_ns, {}, &StepMark::end_ns);
    if (mark == own.end()) return Place{kAfterAll, false};
    return Place{PositionOf(*mark), mark->start_ns <= time_ns};
  }

  void Add(const Stretch& stretch, Place place, Placement& placement) const {
    for (const auto& [group, sum] : stretch.by_group) placement.by_place[place].Merge(sum);
    if (!place.is_inside) return;
    MergeInto(placement.by_group, stretch.by_group);
    if (selected_.Holds(marks_[place.mark].number))
      MergeInto(placement.selected_starts, stretch.starts);
  }

  void AddSteps(std::span<const StepMark> marks, std::map<Place, WorkSum>& by_place,
                Steps& steps) const {
    const auto work_in = [&](const StepMark& mark) { return by_place[{PositionOf(mark), true}]; };
    const auto work_before = [&](const StepMark& mark) {
      return by_place[{PositionOf(mark), false}];
    };
    while (!marks.empty() && work_in(marks.back()).extent.empty())
      marks = marks.first(marks.size() - 1);
    for (; !marks.empty(); marks = marks.subspan(1)) {
      steps.earlier_kernels += work_before(marks[0]).kernels;
      if (!work_in(marks[0]).extent.empty()) break;
    }
    // Work that precedes its own step shows that the host's times mean nothing on the GPU's clock.
    const bool has_one_clock = std::ranges::none_of(marks, [&](const StepMark& mark) {
      return work_in(mark).extent.first_ns < mark.start_ns - kClockSlackNs;
    });
    int64_t free_from_ns = INT64_MIN;
    for (const StepMark& mark : marks) {
      Step step{mark, work_in(mark)};
      step.has_lead = &mark != &marks.front();
      step.has_tail = &mark != &marks.back();
      const Extent& work = step.work.extent;
      const Extent host =
          has_one_clock ? Extent{mark.start_ns, mark.end_ns} : Extent{INT64_MIN, INT64_MIN};
      const int64_t start_ns =
          step.has_lead ? std::max({free_from_ns, host.first_ns,
                                    std::min(work_before(mark).extent.last_ns, work.first_ns)})
                        : work.first_ns;
      const int64_t end_ns =
          std::max({start_ns, work.last_ns, step.has_tail ? host.last_ns : start_ns});
      step.gpu = step.core = {start_ns, end_ns};
      if (!work.empty())
        step.core = {std::clamp(work.first_ns, start_ns, end_ns), std::max(work.last_ns, start_ns)};
      steps.all.push_back(step);
      free_from_ns = end_ns;
    }
  }

  const Model* model_;
  std::span<const StepMark> marks_;
  StepRange selected_;
  std::vector<std::span<const StepMark>> by_process_;
};

}  // namespace

bool IsMarkedOnGpu(const Model& model, const StepMark& mark) {
  return model.lanes[mark.lane].key->stream_or_thread < 0;
}

const Step& TypicalStep(std::span<const Step> steps) {
  if (steps.size() > 2) steps = steps.subspan(1, steps.size() - 2);
  std::vector<int64_t> durations;
  for (const Step& step : steps) durations.push_back(step.duration_ns());
  return *std::ranges::find(steps, LowerMedian(durations), &Step::duration_ns);
}

bool IsOfAStep(const Model& model, std::span<const Step> steps, const Record& work,
               const std::optional<timeline::Launch>& launch) {
  const std::span<const Step> own =
      std::ranges::equal_range(steps, model.lanes[work.lane].process, {}, &Step::process);
  if (own.empty()) return false;
  const int64_t time_ns =
      launch && !IsMarkedOnGpu(model, own[0]) ? launch->start_ns : work.start_ns;
  const auto step = std::ranges::upper_bound(own, time_ns, {}, &Step::end_ns);
  return step != own.end() && step->start_ns <= time_ns;
}

Steps TimeSteps(const Model& model, std::span<const StepMark> marks, StepRange selected,
                const timeline::Spool& spool, std::span<const Slice> slices, size_t threads,
                Team& team) {
  if (marks.empty()) return {};
  const StepTimer timer(model, marks, selected);
  Placement all;
  MergeOverShare(slices, threads, team, all, [&](size_t slice) {
    return timer.PlaceSlice(slice, LoadLaunchedWork(spool, slices[slice], model.process_of_lane));
  });
  return timer.Finish(MergeAll(team, std::move(all)));
}

}  // namespace penrose::analyze
