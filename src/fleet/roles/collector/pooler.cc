#include "fleet/roles/collector/pooler.h"

#include <cmath>

#include "common/base/parallel.h"
#include "fleet/roles/collector/valid_shares.h"

namespace penrose::collector {
namespace {

// The whole includes the pool, so only the noise in the rest of the whole is independent of it.
Estimate ShareOfHours(const Pool& pool, const Pool& whole) {
  if (whole.gpu_hours <= 0) return {};
  const double share = pool.gpu_hours / whole.gpu_hours;
  const double rest_error = std::sqrt(
      std::max(std::pow(whole.gpu_hours_error, 2) - std::pow(pool.gpu_hours_error, 2), 0.0));
  return {.share = share,
          .error =
              std::hypot((1 - share) * pool.gpu_hours_error, share * rest_error) / whole.gpu_hours};
}

bool IsNameOf(const std::string& name, const protocol::ApplicationId& id) {
  return name == protocol::DefaultName(id);
}

bool NamesTracedWork(const std::string& name) {
  return !IsNameOf(name, protocol::kIdleApplication) &&
         !IsNameOf(name, protocol::kUntracedApplication);
}

std::vector<Pool> ByHours(std::vector<Pool> pools) {
  std::ranges::stable_sort(pools, std::greater(),
                           [](const Pool& pool) { return pool.gpu_hours_share; });
  return pools;
}

std::vector<Pool> FinishByOwnTime(const PoolBuilders& builders, const SamplingModel& sampling,
                                  const Pool& fleet) {
  std::vector<Pool> pools;
  for (const auto& [key, row] : builders) {
    Pool& pool = pools.emplace_back(row.Finish(key.first, key.second, row.ActiveTime(), sampling));
    const Estimate hours = ShareOfHours(pool, fleet);
    pool.gpu_hours_share = hours.share;
    pool.gpu_hours_share_error = hours.error;
  }
  return ByHours(std::move(pools));
}

}  // namespace

Pooler::Pooler(const protocol::TaskParameters& task, protocol::Period first, protocol::Period last)
    : task_(task), first_(first), last_(last), empty_(task, privacy::Calibrate(task)) {}

std::array<PoolBuilder*, 2> Pooler::RowsOf(const std::string& name, std::string_view gpu) {
  return {&applications_.try_emplace({name, std::string(gpu)}, empty_).first->second,
          &by_name_.try_emplace({name, std::string(kAllGpus)}, empty_).first->second};
}

// Named applications are taken out of it on all models together, so it is one row.
std::array<PoolBuilder*, 2> Pooler::RowsOfOther() {
  return RowsOf(protocol::DefaultName(protocol::kOtherApplication),
                profile::GpuModel::Any().name());
}

void Pooler::Add(const std::string& name, const CohortResult& result) {
  const protocol::ApplicationId& id = result.cohort.application;
  const std::string gpu(result.cohort.gpu.name());
  if (task_.has_ladder() && !protocol::IsReserved(id)) {
    // A count alone would make a row without figures.
    if (result.is_count_only() && !applications_.contains({name, gpu})) return;
    for (PoolBuilder* row : RowsOf(name, gpu)) row->AddApplication(result, first_);
    if (result.sums.empty()) {
      within_other_.try_emplace(name, empty_).first->second.AddApplication(result, first_);
      return;
    }
  } else {
    for (PoolBuilder* row : id == protocol::kOtherApplication ? RowsOfOther() : RowsOf(name, gpu))
      row->Add(result);
  }
  by_gpu_.try_emplace({"fleet", gpu}, empty_).first->second.Add(result);
  fleet_.Add(result);
  if (!task_.has_ladder() && protocol::IsTraced(id)) traced_.Add(result);
}

std::vector<Pool> Pooler::FinishWithoutLadder(const PoolBuilders& builders,
                                              const Pool& fleet) const {
  const Pool traced = traced_.Finish("", "", traced_.ActiveTime(), {});
  std::vector<Pool> pools = FinishByOwnTime(builders, {}, fleet);
  for (Pool& pool : pools) {
    if (NamesTracedWork(pool.name)) pool.traced_share = ShareOfHours(pool, traced);
  }
  return pools;
}

// An application's rows divide its share among themselves, so that they add up to it.
Noisy Pooler::TracedShareOf(const std::string& name, const PoolBuilder& row,
                            const HoursModel& hours) const {
  if (IsNameOf(name, protocol::kOtherApplication)) return hours.ShareOfOther();
  const PoolBuilder& on_all_models = by_name_.at({name, std::string(kAllGpus)});
  if (&row == &on_all_models) return hours.ShareOf(row);
  double of_rows = 0;
  for (auto each = applications_.lower_bound({name, ""});
       each != applications_.end() && each->first.first == name; ++each)
    of_rows += hours.ShareOf(each->second).value;
  return hours.ShareOf(row) * Noisy{of_rows > 0 ? hours.ShareOf(on_all_models).value / of_rows : 1};
}

std::vector<Pool> Pooler::FinishWithLadder(const PoolBuilders& builders,
                                           const SamplingModel& sampling, const HoursModel& hours,
                                           const Pool& fleet) const {
  const Noisy& total = hours.total();
  Noisy untraceable = total.IsClearlyPositive() ? hours.untraceable() * total.Inverse() : Noisy();
  untraceable.value = std::clamp(untraceable.value, 0.0, 1.0);
  std::vector<Pool> pools;
  for (const auto& [key, row] : builders) {
    const auto& [name, gpu] = key;
    // What is left of `other` after the subtraction can be nothing but noise.
    if (IsNameOf(name, protocol::kOtherApplication) &&
        row.reports().value <
            std::max(static_cast<double>(task_.min_cohort), row.reports().Error()))
      continue;
    std::optional<Noisy> traced_share;
    Noisy time;
    Noisy share;
    if (NamesTracedWork(name)) {
      traced_share = TracedShareOf(name, row, hours);
      time = *traced_share * hours.Traceable();
      share = *traced_share * (Noisy{1} + -untraceable);
    } else if (IsNameOf(name, protocol::kUntracedApplication)) {
      // Traced reports have untraceable time too. These rows share all of it by their reports.
      const Noisy part{row.reports().value /
                       by_name_.at({name, std::string(kAllGpus)}).reports().value};
      time = hours.untraceable() * part;
      share = untraceable * part;
    }
    Pool& pool = pools.emplace_back(row.Finish(name, gpu, time, sampling));
    pool.gpu_hours_share = share.value;
    pool.gpu_hours_share_error = share.Error();
    if (traced_share)
      pool.traced_share = {.share = traced_share->value, .error = traced_share->Error()};
  }
  ParallelFor(task_.guarantee && !fleet.time_by_class.empty() ? pools.size() : 0, [&](size_t i) {
    if (Pool& pool = pools[i]; pool.traced_share && !pool.time_by_class.empty())
      pool.likeliest_classes =
          LikeliestClasses(pool.time_by_class, fleet.time_by_class, sampling.dispersion);
  });
  return ByHours(std::move(pools));
}

Pools Pooler::Finish() {
  const SamplingModel sampling = fleet_.EstimateSampling(last_ - first_ + 1);
  const auto finish_fleet = [&](const Noisy& time) {
    Pool fleet = fleet_.Finish("fleet", "any", time, sampling);
    fleet.gpu_hours_share = fleet.gpu_hours > 0 ? 1 : 0;
    return fleet;
  };
  if (!task_.has_ladder()) {
    const Pool fleet = finish_fleet(fleet_.ActiveTime());
    return {FinishWithoutLadder(applications_, fleet), FinishWithoutLadder(by_name_, fleet),
            FinishByOwnTime(by_gpu_, sampling, fleet), fleet};
  }
  std::vector<const PoolBuilder*> named;
  for (const auto& [key, row] : by_name_) {
    if (NamesTracedWork(key.first) && !IsNameOf(key.first, protocol::kOtherApplication))
      named.push_back(&row);
  }
  const HoursModel hours(fleet_, named, sampling);
  for (const auto& [name, parts] : within_other_) {
    const Noisy time_per_report = hours.TimePerReport(by_name_.at({name, std::string(kAllGpus)}));
    for (PoolBuilder* other : RowsOfOther()) other->Subtract(parts, time_per_report);
  }
  const Pool fleet = finish_fleet(hours.total());
  // The builders of thousands of applications are large, so each kind goes once it is done with.
  within_other_.clear();
  std::vector<Pool> applications = FinishWithLadder(applications_, sampling, hours, fleet);
  applications_.clear();
  return {std::move(applications), FinishWithLadder(by_name_, sampling, hours, fleet),
          FinishByOwnTime(by_gpu_, sampling, fleet), fleet};
}

}  // namespace penrose::collector
