#include "analyze/analysis.h"

#include "analyze/sharing.h"
#include "analyze/sweep.h"
#include "common/base/parallel.h"

namespace penrose::analyze {

std::optional<Analysis> Analyze(const std::vector<std::string>& arguments, const Options& options,
                                Team& team) {
  std::unique_ptr<Gathered> gathered = Gather(arguments, options, team);
  timeline::Spool& spool = gathered->spool;
  Model model(gathered->totals, gathered->files.size());
  const std::vector<Slice> slices = PlanSlices(spool, options.slice_records, team);
  const Survey survey(model, spool, slices, options.threads, team);
  DeliverShares(slices, spool, team);

  SweepResult all;
  std::mutex mutex;
  const std::span<const Slice> share = ShareOf(slices, team.rank(), team.size());
  const auto sweep = [&](size_t i) {
    const SweepResult part = SweepSlice(model, survey, spool, slices, &share[i] - slices.data());
    const std::scoped_lock lock(mutex);
    all.Merge(part);
  };
  ParallelFor(share.size(), sweep, options.threads);
  MergeAtRoot(team, all);
  if (!team.is_root()) return std::nullopt;
  for (const auto& [group, time_ns] : all.unsampled_ns) model.groups[group].weighted_ns += time_ns;
  return Analysis{std::move(gathered), std::move(model), survey.baselines(), survey.steps(),
                  std::move(all)};
}

}  // namespace penrose::analyze
