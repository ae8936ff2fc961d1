#include "tee/bucket_search.h"

#include <set>

namespace penrose::tee {
namespace {

// A setting this close to the best is as good: the model is not more exact.
constexpr double kAsGood = 1.01;
constexpr double kLargestCapMb = 1 << 20;

// Doubling from the default, until one bucket holds all.
std::vector<double> UsualCaps(const Training& training) {
  std::vector<double> caps = {kDefaultCapMb};
  do {
    caps.push_back(2 * caps.back());
  } while (FormBuckets(training, caps.back()).size() > 1 && caps.back() < kLargestCapMb);
  return caps;
}

Setting TrySetting(const Training& training, const Preset& preset, int64_t gpus, Cap cap) {
  return {gpus, cap, RunIteration(training, gpus, cap, nullptr),
          RunIteration(training, gpus, cap, &preset), SlowdownAt(training, gpus, cap, preset)};
}

// `settings` are for one number of GPUs, by rising cap. The current one stays if it is as good.
Recommendation Recommend(std::span<const Setting> settings, const Setting& current) {
  const double best = std::ranges::min(settings, {}, &Setting::slowdown).slowdown;
  const auto is_good = [&](const Setting& setting) { return setting.slowdown <= kAsGood * best; };
  return {is_good(current) ? current : *std::ranges::find_if(settings, is_good), is_good(current),
          current.slowdown};
}

}  // namespace

BucketSearch SearchBuckets(const Training& training, const Preset& preset, SettingsToTry tried) {
  if (tried.gpus.empty()) {
    tried.gpus = {2, 4, 8};
    if (training.recorded) tried.gpus.push_back(training.recorded->gpus);
  }
  if (tried.caps_mb.empty()) tried.caps_mb = UsualCaps(training);
  std::set<Cap> caps(tried.caps_mb.begin(), tried.caps_mb.end());
  caps.insert(CurrentCap(training));

  BucketSearch search{training, preset};
  for (const int64_t gpus : std::set(tried.gpus.begin(), tried.gpus.end())) {
    for (const Cap cap : caps) search.settings.push_back(TrySetting(training, preset, gpus, cap));
    search.recommendations.push_back(
        Recommend(std::span(search.settings).last(caps.size()),
                  TrySetting(training, preset, gpus, CurrentCap(training))));
  }
  return search;
}

}  // namespace penrose::tee
