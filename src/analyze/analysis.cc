#include "analyze/analysis.h"

#include "analyze/sharing.h"
#include "analyze/sweep.h"

namespace penrose::analyze {
namespace {

// One repair can uncover the need for another, as where two kernels in a row overrun.
constexpr int kMostRoundsOfRepair = 3;
// So many unusual waits, and so many GPUs' worst ones, are traced to their causes.
constexpr size_t kExplainedWaits = 10;

// Positions of collectives.
std::set<size_t> WorstWaits(const Analysis& analysis) {
  std::set<size_t> positions;
  for (const UnusualCollectives& unusual : analysis.unusual_collectives) {
    if (unusual.is_wait && positions.size() < kExplainedWaits) positions.insert(unusual.worst);
  }
  std::vector<Lateness> latest = analysis.lateness;
  std::ranges::stable_sort(latest, std::greater(), &Lateness::net_ns);
  latest.resize(std::min(latest.size(), kExplainedWaits));
  for (const Lateness& own : latest) {
    if (own.worst && own.net_ns() > 0) positions.insert(*own.worst);
  }
  return positions;
}

// Returns whether the devices are of several models.
bool SeparateGpuModels(const Model& model, Amendments& amendments) {
  std::set<std::string_view> names;
  for (const Model::Device& device : model.devices) {
    if (!device.name.empty()) names.insert(device.name);
  }
  if (names.size() < 2) return false;
  for (const Model::Lane& lane : model.lanes) {
    if (!lane.key->is_host) amendments[*lane.key].gpu = model.devices[lane.device].name;
  }
  return true;
}

class Analyzer {
 public:
  Analyzer(const std::vector<std::string>& arguments, const Options& options, Team& team,
           const Selection& selection)
      : gather_(OpenTraces(arguments, options, team)),
        options_(&options),
        team_(&team),
        selection_(selection) {}

  // Most traces are read once.
  std::optional<Analysis> Run(const UseEvents& use_events) {
    Read();
    if (SeparateGpuModels(analysis_->model, amendments_)) Read();
    Sweep(std::nullopt);
    for (int round = 0; round < kMostRoundsOfRepair && FindRepairs(); ++round) {
      Read();
      Sweep(std::nullopt);
    }
    RelateRanks();
    analysis_->clock_offsets_ns = ClockOffsets(analysis_->model, analysis_->collectives);
    if (!selection_.is_all()) KeepSelection();
    FollowPaths();
    analysis_->memory = FindMemoryUse(analysis_->model, *analysis_->gathered, *team_);
    analysis_->selection = selection_;
    CountRepairs();
    if (use_events) Serve([&](const LoadExcerpt& load) { use_events(*analysis_, load); });
    if (!team_->is_root()) return std::nullopt;
    return std::move(*analysis_);
  }

 private:
  void Read() {
    analysis_.reset();
    std::unique_ptr<Gathered> gathered = gather_(amendments_);
    std::vector<std::optional<int64_t>> named_ranks;
    for (const trace::ListedFile& file : gathered->files) named_ranks.push_back(file.rank);
    Model model(gathered->totals, named_ranks);
    analysis_ = std::make_unique<Analysis>(Analysis{std::move(gathered), std::move(model)});
  }

  // `chosen` has the selected steps, if all else has been amended away.
  void Sweep(const std::optional<std::vector<Step>>& chosen) {
    Analysis& analysis = *analysis_;
    Model& model = analysis.model;
    timeline::Spool& spool = analysis.gathered->spool;
    const size_t threads = options_->threads;
    slices_ = PlanSlices(spool, options_->slice_records, *team_);
    const std::span<const Slice> slices = slices_;
    const Survey survey(model, spool, slices, threads, *team_);
    std::vector<timeline::StepMark> marks = survey.step_marks();
    if (chosen) {
      marks.assign(chosen->begin(), chosen->end());
    } else {
      analysis.missing_work =
          FindMissingWork(model, analysis.gathered->totals, spool, marks,
                          SelectedHostTimes(selection_, model, marks), threads, *team_);
      analysis.cut_steps = RemoveCutSteps(model, analysis.missing_work, marks);
    }
    DeliverShares(slices, {Record::kWork, Record::kLaunch}, spool, *team_);
    const LaunchTimes launch_times(model, spool, slices, threads, *team_);
    DeliverShares(launch_times.Widen(slices), {Record::kRange, Record::kScope}, spool, *team_);
    analysis.steps = TimeSteps(model, marks, selection_.steps.value_or(StepRange()), spool, slices,
                               threads, *team_);
    if (chosen) analysis.steps.all = *chosen;
    analysis.attribution =
        AttributeWork(model, analysis.steps.all, spool, slices, launch_times, threads, *team_);

    MergeOverShare(slices, threads, *team_, analysis.sweep, [&](size_t slice) {
      return SweepSlice(model, survey, analysis.steps.all, analysis.attribution, spool, slices,
                        slice);
    });
    MergeAtRoot(*team_, analysis.sweep);
    analysis.baselines = survey.baselines();
    for (const auto& [group, time_ns] : analysis.sweep.unsampled_ns)
      model.groups[group].weighted_ns += time_ns;
  }

  // `whole` has the collectives of the whole run, if this is a part of it.
  void RelateRanks(const Collectives* whole = nullptr) {
    Analysis& analysis = *analysis_;
    const Model& model = analysis.model;
    int64_t world_size = 0;
    for (const auto& [source, facts] : analysis.gathered->totals.sources)
      world_size = std::max(world_size, facts.world_size);
    std::vector<CollectiveCall> calls = FindCollectiveCalls(
        model, analysis.steps.all, analysis.gathered->spool, slices_, options_->threads, *team_);
    std::optional<Collectives> part =
        whole != nullptr ? SelectCollectives(*whole, calls) : std::nullopt;
    analysis.collectives =
        part ? *std::move(part) : MatchCollectives(model, std::move(calls), world_size);
    analysis.lateness = LatenessOf(model, analysis.collectives);
    analysis.unusual_collectives =
        FindUnusualCollectives(model, analysis.baselines, analysis.collectives);
  }

  void FollowPaths() {
    Analysis& analysis = *analysis_;
    const Model& model = analysis.model;
    const Collectives& collectives = analysis.collectives;
    Serve([&](const LoadExcerpt& load) {
      analysis.critical_path = FindCriticalPath(model, analysis.steps.all, collectives, load);
      for (const size_t position : WorstWaits(analysis)) {
        if (auto path = PathToArrival(model, collectives, collectives.all[position], load))
          analysis.late_paths.emplace(position, *std::move(path));
      }
    });
  }

  void Serve(const std::function<void(const LoadExcerpt&)>& work) {
    WithExcerpts(analysis_->model, analysis_->gathered->spool, slices_, options_->threads, *team_,
                 work);
  }

  bool FindRepairs() {
    bool has_any = false;
    for (const auto& [source, found] : FromRoot(*team_, analysis_->sweep.contradictions))
      has_any |= found.Repair(analysis_->model, amendments_);
    return has_any;
  }

  void CountRepairs() {
    for (const auto& [lane, own] : amendments_) {
      for (const auto& [times, end_ns] : own.repairs) {
        if (end_ns) {
          ++analysis_->shortened_kernels[lane.source];
        } else {
          ++analysis_->gathered->outcomes[lane.source].skipped[std::string(kSetAside)];
        }
      }
    }
  }

  // Only the whole run shows which calls lack work, where steps begin and end, and how the ranks'
  // clocks and collectives relate.
  void KeepSelection() {
    std::vector<Step> chosen;
    // So that the reason for a failure is given once.
    if (team_->is_root())
      chosen = Select(selection_, analysis_->model, analysis_->steps, amendments_);
    chosen = FromRoot(*team_, std::move(chosen));
    amendments_ = FromRoot(*team_, std::move(amendments_));
    MissingWorks missing_work = std::move(analysis_->missing_work);
    std::vector<int64_t> clock_offsets_ns = std::move(analysis_->clock_offsets_ns);
    const Collectives collectives = std::move(analysis_->collectives);
    Read();
    Sweep(chosen);
    RelateRanks(&collectives);
    analysis_->clock_offsets_ns = std::move(clock_offsets_ns);
    analysis_->missing_work = std::move(missing_work);
  }

  Gather gather_;
  const Options* options_;
  Team* team_;
  Selection selection_;
  Amendments amendments_;
  std::unique_ptr<Analysis> analysis_;
  // Of the last sweep.
  std::vector<Slice> slices_;
};

}  // namespace

std::optional<Analysis> Analyze(const std::vector<std::string>& arguments, const Options& options,
                                Team& team, const Selection& selection,
                                const UseEvents& use_events) {
  return Analyzer(arguments, options, team, selection).Run(use_events);
}

}  // namespace penrose::analyze
