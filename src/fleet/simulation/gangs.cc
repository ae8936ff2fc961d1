#include "fleet/simulation/gangs.h"

#include "fleet/roles/agent/timetable.h"

namespace penrose::simulation {
namespace {

// Running totals of the shares of gangs with 1, 2, 4 and 8 GPUs.
constexpr std::array kGangSizes = {0.7, 0.8, 0.9, 1.0};
// Most jobs are short, and long ones take most of the time. Each kind's length is exponential, with
// this multiple of the mean. The running totals are of their shares of the jobs and of the time.
constexpr std::array kJobLengths = {0.0625, 0.5625, 4.0};
constexpr std::array kJobsByNumber = {0.5, 0.8, 1.0};
constexpr std::array kJobsByTime = {0.03125, 0.2, 1.0};

constexpr double kDayNs = static_cast<double>(protocol::kDaySeconds) * kSecondNs;

// Past three years nothing is simulated, and times cannot overflow.
int64_t DrawDuration(Dice& dice, double mean_ns) {
  return static_cast<int64_t>(std::min(dice.Exponential(mean_ns), 1e17));
}

}  // namespace

Gangs::Gangs(const Scenario& scenario) : scenario_(&scenario) {
  double total = 0;
  for (int64_t rank = 1; rank <= scenario.applications; ++rank)
    popularity_.push_back(total += std::pow(static_cast<double>(rank), -scenario.zipf));
  const int64_t start_ns = scenario.first_period() * scenario.period_ns();
  for (int64_t left = scenario.gpus; left > 0; left -= gangs_.back().gpus) {
    Gang& gang = gangs_.emplace_back(Gang{{scenario.seed, gangs_.size(), 0, 0}});
    gang.gpus = std::min(left, int64_t{1} << gang.dice.Pick(kGangSizes));
    gang.model = gang.dice.Word() % scenario.models.size();
    // The fleet starts in its steady state: with jobs under way, as old as jobs then are.
    if (gang.dice.Chance(scenario.load)) {
      const double mean_ns = kJobLengths.at(gang.dice.Pick(kJobsByTime)) *
                             static_cast<double>(scenario.mean_job_seconds * kSecondNs);
      gang.job = DrawJob(gang.dice, start_ns, mean_ns);
      gang.job.born_ns -= DrawDuration(gang.dice, mean_ns);
    } else {
      gang.job = DrawNextJob(gang.dice, start_ns);
    }
  }
}

Job Gangs::DrawJob(Dice& dice, int64_t born_ns, double mean_ns) const {
  return {dice.Word(), dice.Pick(popularity_), born_ns, born_ns + 1 + DrawDuration(dice, mean_ns)};
}

Job Gangs::DrawNextJob(Dice& dice, int64_t free_ns) const {
  const auto mean_ns = static_cast<double>(scenario_->mean_job_seconds * kSecondNs);
  const int64_t born_ns =
      free_ns + DrawDuration(dice, mean_ns * (1 - scenario_->load) / scenario_->load);
  return DrawJob(dice, born_ns, mean_ns * kJobLengths.at(dice.Pick(kJobsByNumber)));
}

Shift Gangs::Advance(size_t gang, protocol::Period period) {
  auto& [dice, model, gpus, job] = gangs_[gang];
  const int64_t start_ns = period * scenario_->period_ns();
  const int64_t end_ns = start_ns + scenario_->period_ns();
  Shift shift{model, gpus};
  // GPUs that leave take their account of the period with them. Their successors' starts then.
  int64_t joined_ns = start_ns + DrawDuration(dice, kDayNs / scenario_->churn);
  if (joined_ns >= end_ns) joined_ns = start_ns;
  for (; job.born_ns < end_ns; job = DrawNextJob(dice, job.end_ns)) {
    Stint stint = shift.stints.emplace_back(
        Stint{job, std::max(job.born_ns, start_ns), std::min(job.end_ns, end_ns)});
    stint.from_ns = std::max(stint.from_ns, joined_ns);
    if (const int64_t held_ns = stint.to_ns - stint.from_ns; held_ns > 0) {
      shift.active_ns += held_ns;
      if (dice.Chance(static_cast<double>(held_ns) / static_cast<double>(shift.active_ns)))
        shift.drawn = stint;
    }
    if (job.end_ns > end_ns) break;
  }
  for (int64_t gpu = 0; gpu < gpus; ++gpu) Deliver(period, dice, shift);
  return shift;
}

// One GPU sends until it has an answer, the period closes, or it leaves the fleet.
void Gangs::Deliver(protocol::Period period, Dice& dice, Shift& shift) const {
  const protocol::TaskParameters& task = scenario_->task;
  const int64_t opens_ns = (period + 1) * scenario_->period_ns();
  const int64_t last_ns =
      opens_ns + std::min(scenario_->period_ns(), DrawDuration(dice, kDayNs / scenario_->churn));
  int64_t arrivals = 0;
  int64_t attempts = 0;
  for (int64_t now_ns = agent::DrawSendTime(task, period, opens_ns, dice); now_ns < last_ns;
       now_ns = agent::DrawRetryTime(task, period, attempts, 0, now_ns, dice)) {
    ++attempts;
    if (dice.Chance(scenario_->loss)) continue;
    ++arrivals;
    if (!dice.Chance(scenario_->loss)) break;
  }
  shift.requests += attempts;
  shift.arrivals += arrivals;
  shift.delivered += std::min<int64_t>(arrivals, 1);
}

}  // namespace penrose::simulation
