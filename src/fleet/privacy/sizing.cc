#include "fleet/privacy/sizing.h"

#include <cmath>

namespace penrose::privacy {
namespace {

constexpr double kReadableError = 0.02;

}  // namespace

protocol::TaskParameters WithShortestPeriod(const protocol::TaskParameters& daily, int64_t gpus) {
  if (!daily.guarantee || daily.has_ladder()) return daily;
  for (const int64_t periods : {24, 4}) {
    const double delta = daily.guarantee->delta / static_cast<double>(periods);
    const Loss share{Calibrate(daily).loss.rho / static_cast<double>(periods)};
    const double epsilon = std::floor(100 * share.ToGuarantee(delta / 2).epsilon) / 100;
    protocol::TaskParameters task = daily;
    task.period_seconds /= periods;
    task.guarantee = {epsilon, delta};
    // The conversion's smaller delta costs a little epsilon.
    while (task.guarantee->epsilon >= protocol::kLeastEpsilon &&
           GuaranteeOver(task, daily.period_seconds).value_or(*daily.guarantee).epsilon >
               daily.guarantee->epsilon)
      task.guarantee->epsilon = (std::round(100 * task.guarantee->epsilon) - 1) / 100;
    if (task.guarantee->epsilon >= protocol::kLeastEpsilon && delta >= protocol::kLeastDelta &&
        kZ95 * ClassSigmaOf(task) / (static_cast<double>(gpus) / 100) <= kReadableError)
      return task;
  }
  return daily;
}

}  // namespace penrose::privacy
