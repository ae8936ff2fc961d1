#include "fleet/simulation/scheduler.h"

#include "fleet/roles/agent/send_time.h"

namespace penrose::simulation {
namespace {

// The cumulative shares of groups with 1, 2, 4 and 8 GPUs.
constexpr std::array kGroupSizes = {0.7, 0.8, 0.9, 1.0};
// There are three kinds of job: most are short, but long ones take most of the time. A job's length
// is exponential, and its mean is this multiple of the scenario's mean.
constexpr std::array kJobLengths = {0.0625, 0.5625, 4.0};
// The kinds' cumulative shares of all jobs, and of all GPU time.
constexpr std::array kJobsByNumber = {0.5, 0.8, 1.0};
constexpr std::array kJobsByTime = {0.03125, 0.2, 1.0};

constexpr double kDayNs = static_cast<double>(protocol::kDaySeconds) * kSecondNs;

// Capped at three years, which is longer than any simulation, so that times cannot overflow.
int64_t DrawDuration(SplitMix64& random, double mean_ns) {
  return static_cast<int64_t>(std::min(random.Exponential(mean_ns), 1e17));
}

}  // namespace

Scheduler::Scheduler(const Scenario& scenario, const Applications& applications)
    : scenario_(&scenario) {
  double jobs = 0;
  double time = 0;
  for (size_t i = 0; i < applications.size(); ++i) {
    const double popularity = std::pow(static_cast<double>(i + 1), -scenario.zipf);
    by_number_.push_back(jobs += popularity);
    by_time_.push_back(time += popularity * mean_ns_.emplace_back(applications.JobLengthOf(i)));
  }
  for (double& mean_ns : mean_ns_)
    mean_ns *= static_cast<double>(scenario.mean_job_seconds * kSecondNs) * jobs / time;
  const int64_t period_start_ns = scenario.first_period() * scenario.period_ns();
  for (int64_t left = scenario.gpus; left > 0; left -= groups_.back().gpus) {
    GpuGroup& group = groups_.emplace_back(GpuGroup{{scenario.seed, groups_.size(), 0, 0}});
    group.gpus = std::min(left, int64_t{1} << group.random.Categorical(kGroupSizes));
    group.model = group.random.Next() % scenario.models.size();
    // The fleet starts in its steady state, so some groups are in the middle of a job.
    group.job = group.random.Bernoulli(scenario.load)
                    ? DrawRunningJob(group.random, period_start_ns)
                    : DrawNextJob(group.random, period_start_ns, std::nullopt);
  }
}

Job Scheduler::DrawRunningJob(SplitMix64& random, int64_t now_ns) const {
  const size_t application = random.Categorical(by_time_);
  const double mean_ns = kJobLengths.at(random.Categorical(kJobsByTime)) * mean_ns_[application];
  return {random.Next(), application, now_ns - DrawDuration(random, mean_ns),
          now_ns + 1 + DrawDuration(random, mean_ns)};
}

Job Scheduler::DrawNextJob(SplitMix64& random, int64_t free_ns, std::optional<size_t> last) const {
  const double pause_ns = static_cast<double>(scenario_->mean_job_seconds * kSecondNs) *
                          (1 - scenario_->load) / scenario_->load;
  const int64_t start_ns = free_ns + DrawDuration(random, pause_ns);
  const size_t application =
      last && random.Bernoulli(scenario_->affinity) ? *last : random.Categorical(by_number_);
  const double mean_ns = kJobLengths.at(random.Categorical(kJobsByNumber)) * mean_ns_[application];
  return {random.Next(), application, start_ns, start_ns + 1 + DrawDuration(random, mean_ns)};
}

GroupActivity Scheduler::Advance(size_t group, protocol::Period period) {
  auto& [random, model, gpus, job] = groups_[group];
  const int64_t period_start_ns = period * scenario_->period_ns();
  const int64_t end_ns = period_start_ns + scenario_->period_ns();
  GroupActivity activity{model, gpus};
  const int64_t replaced_ns = period_start_ns + DrawDuration(random, kDayNs / scenario_->churn);
  if (replaced_ns < end_ns) activity.replaced_ns = replaced_ns;
  for (; job.start_ns < end_ns; job = DrawNextJob(random, job.end_ns, job.application)) {
    activity.intervals.push_back(
        {job, std::max(job.start_ns, period_start_ns), std::min(job.end_ns, end_ns)});
    if (job.end_ns > end_ns) break;
  }
  for (int64_t gpu = 0; gpu < gpus; ++gpu) Deliver(period, random, activity);
  return activity;
}

// One GPU sends until it has an answer, the period closes, or it leaves the fleet.
void Scheduler::Deliver(protocol::Period period, SplitMix64& random,
                        GroupActivity& activity) const {
  const protocol::TaskParameters& task = scenario_->task;
  const int64_t opens_ns = (period + 1) * scenario_->period_ns();
  const int64_t last_ns =
      opens_ns + std::min(scenario_->period_ns(), DrawDuration(random, kDayNs / scenario_->churn));
  int64_t arrivals = 0;
  int64_t attempts = 0;
  for (int64_t now_ns = agent::DrawSendTime(task, period, opens_ns, random); now_ns < last_ns;
       now_ns = agent::DrawRetryTime(task, period, attempts, 0, now_ns, random)) {
    ++attempts;
    if (random.Bernoulli(scenario_->loss)) continue;
    ++arrivals;
    if (!random.Bernoulli(scenario_->loss)) break;
  }
  activity.requests += attempts;
  activity.arrivals += arrivals;
  activity.delivered += std::min<int64_t>(arrivals, 1);
}

}  // namespace penrose::simulation
