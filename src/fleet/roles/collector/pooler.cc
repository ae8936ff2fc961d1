#include "fleet/roles/collector/pooler.h"

#include <cmath>

#include "fleet/roles/collector/valid_shares.h"

namespace penrose::collector {
namespace {

using profile::Activity;

constexpr size_t kManyApplications = 10;
// More than this is not from jobs that were cut short, but from other work in `other`.
constexpr double kMostFactorOnCarriedTime = 1.5;

// `is_part` says that the whole was added up from this pool's noised hours and others'.
Estimate ShareOfHours(const Pool& pool, const Pool& whole, bool is_part) {
  if (whole.gpu_hours <= 0) return {};
  const double share = pool.gpu_hours / whole.gpu_hours;
  const double common_error = is_part ? pool.gpu_hours_error : 0;
  const double rest_error =
      std::sqrt(std::max(std::pow(whole.gpu_hours_error, 2) - std::pow(common_error, 2), 0.0));
  return {.share = share,
          .error = std::hypot(pool.gpu_hours_error - (share * common_error), share * rest_error) /
                   whole.gpu_hours};
}

bool IsNameOf(const std::string& name, const protocol::ApplicationId& id) {
  return name == protocol::DefaultName(id);
}

bool NamesTracedWork(const std::string& name) {
  return !IsNameOf(name, protocol::kIdleApplication) &&
         !IsNameOf(name, protocol::kUntracedApplication);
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

void Pooler::AddApplication(const std::string& name, const CohortResult& result,
                            double time_factor) {
  for (PoolBuilder* row : RowsOf(name, result.cohort.gpu.name()))
    row->AddApplication(result, first_, time_factor);
  if (result.cohort.gpu == profile::GpuModel::Any()) latest_[name] = result;
  if (!result.sums.empty()) return;
  for (PoolBuilder* other : RowsOfOther()) other->SubtractApplication(result, time_factor);
}

// Without it, an application that passes in only some buckets would show only their hours.
void Pooler::AddCount(const std::string& name, const CohortResult& result) {
  const auto like = latest_.find(name);
  if (like == latest_.end()) return;
  const std::array rows = RowsOf(name, result.cohort.gpu.name());
  const PoolBuilder& so_far = *rows.back();
  if (so_far.reports().value < 1) return;
  const Noisy time_per_report = so_far.TimeOf(Activity::kTraced) * so_far.reports().Inverse();
  Noisy time = time_per_report * so_far.ReportsBehind(result);
  // It shares the noise of the time so far.
  time.variance +=
      2 * so_far.ReportsBehind(result).value * so_far.reports().value * time_per_report.variance;
  for (PoolBuilder* row : rows) row->AddCount(result, first_, time);
  for (PoolBuilder* other : RowsOfOther()) other->SubtractCount(result, time, like->second);
}

void Pooler::Add(const std::string& name, const CohortResult& result) {
  const protocol::ApplicationId& id = result.cohort.application;
  const std::string gpu(result.cohort.gpu.name());
  if (result.level > 0 && result.is_count_only()) {
    counts_.emplace(name, result);
  } else if (result.level > 0) {
    carried_[name].push_back(result);
  } else if (task_.has_ladder() && !protocol::IsReserved(id)) {
    AddApplication(name, result, 1);
  } else {
    for (PoolBuilder* row : id == protocol::kOtherApplication ? RowsOfOther() : RowsOf(name, gpu))
      row->Add(result);
  }
  if (task_.has_ladder() && result.sums.empty()) return;
  by_gpu_.try_emplace({"fleet", gpu}, empty_).first->second.Add(result);
  fleet_.Add(result);
  if (protocol::IsTraced(id)) traced_.Add(result);
}

// Of a job that outlasts its period only the first report is carried, and the later ones are
// longer. So carried reports understate their applications' time. Where there are many
// applications, their reports together are taken to be as long as those of `other`, from which they
// come.
double Pooler::FactorOnCarriedTime() const {
  const auto other =
      by_name_.find({protocol::DefaultName(protocol::kOtherApplication), std::string(kAllGpus)});
  if (carried_.size() < kManyApplications || other == by_name_.end()) return 1;
  PoolBuilder all = empty_;
  for (const auto& [name, results] : carried_) {
    for (const CohortResult& result : results) all.AddApplication(result, first_, 1);
  }
  if (all.TimeOf(Activity::kTraced).value <= 0 || all.reports().value <= 0 ||
      !other->second.reports().IsClearlyPositive())
    return 1;
  const auto time_per_report = [](const PoolBuilder& pool) {
    return pool.TimeOf(Activity::kTraced).value / pool.reports().value;
  };
  return std::clamp(time_per_report(other->second) / time_per_report(all), 1.0,
                    kMostFactorOnCarriedTime);
}

// Jobs are drawn at random, so those that were stand for those that were not. This is the time
// that one unit of theirs stands for; empty if too little was drawn to tell.
std::optional<Noisy> Pooler::Scale() const {
  const Noisy drawn = fleet_.TimeOf(Activity::kTraced) + fleet_.TimeOf(Activity::kUnrecorded);
  if (!drawn.IsClearlyPositive()) return std::nullopt;
  return Noisy{1} + (fleet_.TimeOf(Activity::kNotDrawn) * drawn.Inverse());
}

Noisy Pooler::TimeOfRow(const std::string& name, const PoolBuilder& row,
                        const SamplingModel& sampling) const {
  if (!task_.has_ladder() || IsNameOf(name, protocol::kIdleApplication)) return row.ActiveTime();
  const std::optional<Noisy> scale = Scale();
  if (NamesTracedWork(name)) {
    Noisy traced = row.TimeOf(Activity::kTraced);
    traced.variance += sampling.job_size * std::max(traced.value, 0.0);
    return traced * scale.value_or(Noisy{1});
  }
  // Traced reports have untraced time too. The rows of `untraced` share it by their reports.
  const Noisy unrecorded = fleet_.TimeOf(Activity::kUnrecorded);
  const Noisy all = fleet_.TimeOf(Activity::kUnprobed) +
                    (scale ? unrecorded * *scale : unrecorded + fleet_.TimeOf(Activity::kNotDrawn));
  const PoolBuilder& on_all_models = by_name_.at({name, std::string(kAllGpus)});
  return all * Noisy{row.reports().value / on_all_models.reports().value};
}

// `traced` is null if the pools are not of applications.
std::vector<Pool> Pooler::FinishAll(const Builders& builders, const SamplingModel& sampling,
                                    const Pool& fleet, const Pool* traced) const {
  const bool is_part = !task_.has_ladder() || traced == nullptr;
  std::vector<Pool> pools;
  for (const auto& [key, row] : builders) {
    // What is left of `other` after the subtraction can be nothing, or a few GPUs' reports.
    if (task_.has_ladder() && IsNameOf(key.first, protocol::kOtherApplication) &&
        row.reports().value < static_cast<double>(task_.min_cohort))
      continue;
    const Noisy time = traced != nullptr ? TimeOfRow(key.first, row, sampling) : row.ActiveTime();
    Pool& pool = pools.emplace_back(row.Finish(key.first, key.second, time, sampling));
    const Estimate hours = ShareOfHours(pool, fleet, is_part);
    pool.gpu_hours_share = hours.share;
    pool.gpu_hours_share_error = hours.error;
    if (traced == nullptr || !NamesTracedWork(pool.name)) continue;
    pool.traced_share = ShareOfHours(pool, *traced, is_part);
    if (task_.has_ladder() && task_.guarantee && pool.measured_by.at("time") > 0 &&
        fleet.measured_by.at("time") > 0)
      pool.likeliest_classes =
          LikeliestClasses(pool.time_by_class, fleet.time_by_class, sampling.dispersion);
  }
  std::ranges::stable_sort(pools, std::greater(), &Pool::gpu_hours);
  return pools;
}

Pools Pooler::Finish() {
  const double time_factor = FactorOnCarriedTime();
  for (const auto& [name, results] : carried_) {
    for (const CohortResult& result : results) AddApplication(name, result, time_factor);
  }
  for (const auto& [name, result] : counts_) AddCount(name, result);
  const SamplingModel sampling = fleet_.EstimateSampling(last_ - first_ + 1);
  Pool fleet = fleet_.Finish("fleet", "any", fleet_.ActiveTime(), sampling);
  fleet.gpu_hours_share = fleet.gpu_hours > 0 ? 1 : 0;
  const Pool traced = traced_.Finish("", "", TimeOfRow("", traced_, {}), sampling);
  return {FinishAll(applications_, sampling, fleet, &traced),
          FinishAll(by_name_, sampling, fleet, &traced),
          FinishAll(by_gpu_, sampling, fleet, nullptr), fleet};
}

}  // namespace penrose::collector
