#include "analyze/analysis.h"

#include "analyze/sharing.h"
#include "analyze/sweep.h"
#include "common/base/parallel.h"

namespace penrose::analyze {

std::optional<Analysis> Analyze(const std::vector<std::string>& arguments, const Options& options,
                                Team& team) {
  std::unique_ptr<Gathered> gathered = Gather(arguments, options, team);
  Spool& spool = gathered->spool;
  Model model(gathered->totals, gathered->files.size());
  const std::vector<Slice> slices = PlanSlices(spool, options.slice_records, team);
  const Survey survey(model, spool, slices, options.threads, team);
  DeliverShares(slices, spool, team);

  Timeline timeline;
  std::mutex mutex;
  const std::span<const Slice> share = ShareOf(slices, team.rank(), team.size());
  const auto sweep = [&](size_t i) {
    const Timeline part = SweepSlice(model, survey, spool, slices, &share[i] - slices.data());
    const std::scoped_lock lock(mutex);
    timeline.Merge(part);
  };
  ParallelFor(share.size(), sweep, options.threads);
  MergeAtRoot(team, timeline);
  if (!team.is_root()) return std::nullopt;
  return Analysis{std::move(gathered), std::move(model), survey.baselines(), survey.steps(),
                  std::move(timeline)};
}

}  // namespace penrose::analyze
