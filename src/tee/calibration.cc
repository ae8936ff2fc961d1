#include "tee/calibration.h"

#include <fmt/format.h>

#include <boost/math/statistics/linear_regression.hpp>
#include <boost/math/statistics/univariate_statistics.hpp>
#include <cmath>
#include <map>
#include <set>

#include "common/base/text.h"
#include "tee/comparison.h"
#include "tee/prediction.h"

namespace penrose::tee {
namespace {

namespace statistics = boost::math::statistics;

constexpr int kStagedSizesTried = 32;
constexpr double kLeastImprovement = 1e-3;
// After a kernel this long the host is surely ahead.
constexpr int64_t kLongKernelNs = 20'000;

// What one sample suggests for a figure; empty if it does not bear on it.
using Suggestion = std::optional<double>;

// The median of each pair's median, and at least 0. Empty if no sample suggests anything.
template <typename Suggest>
Suggestion MedianOfMedians(const Samples& samples, const Suggest& suggest) {
  std::map<size_t, std::vector<double>> by_pair;
  for (const Sample& sample : samples) {
    if (const Suggestion suggestion = suggest(sample)) by_pair[sample.pair].push_back(*suggestion);
  }
  if (by_pair.empty()) return std::nullopt;
  std::vector<double> medians;
  for (auto& [pair, suggestions] : by_pair) medians.push_back(statistics::median(suggestions));
  return std::max(statistics::median(medians), 0.0);
}

// Records which figures were fitted.
class Fitter {
 public:
  Fitter(Samples samples, Preset base) : samples_(std::move(samples)), preset_(std::move(base)) {}

  Preset Fit(std::string_view source) {
    FitCopies(Work::kToDevice, preset_.to_device);
    FitCopies(Work::kToHost, preset_.to_host);
    FitLaunches();
    FitStaging();
    FitRing();
    for (const auto& [section, names] : fitted_) {
      std::string& text = preset_.sources.at(section);
      text = names.size() == kFigureCounts.at(section)
                 ? fmt::format("Fitted to {}.", source)
                 : fmt::format("Fitted to {}: {}. The rest is from {}: {}", source,
                               fmt::join(names, ", "), preset_.name, text);
    }
    return preset_;
  }

 private:
  // By section, how many groups of figures pairs can bear on.
  static constexpr std::array<size_t, 3> kFigureCounts = {4, 4, 1};

  void Take(Preset::Section section, std::string_view name, double& figure, Suggestion suggestion) {
    if (!suggestion) return;
    figure = *suggestion;
    fitted_[section].push_back(name);
  }

  static std::optional<CopyCosts> FitRates(const Samples& copies, CopyCosts costs) {
    costs.link_ns_per_byte = MedianOfMedians(copies, [&](const Sample& copy) -> Suggestion {
                               const auto bytes = static_cast<double>(copy.off->bytes);
                               if (bytes < kSizeableBytes || bytes > costs.staged_bytes) return {};
                               return copy.on_ns() / bytes;
                             }).value_or(costs.link_ns_per_byte);
    const Suggestion rate = MedianOfMedians(copies, [&](const Sample& copy) -> Suggestion {
      const double rest = static_cast<double>(copy.off->bytes) - costs.staged_bytes;
      // A copy that hardly slowed was held back by something else, such as page faults.
      if (rest < std::max<double>(costs.staged_bytes / 2, kSizeableBytes) ||
          copy.on_ns() < 1.5 * copy.off_ns())
        return {};
      return (copy.on_ns() - (costs.staged_bytes * costs.link_ns_per_byte)) / rest;
    });
    if (!rate) return std::nullopt;
    costs.ns_per_byte = *rate;
    return costs;
  }

  // Of relative errors, so that small copies have a say on where staging ends.
  static double MisfitOf(const Samples& copies, const CopyCosts& costs) {
    std::map<size_t, std::pair<double, double>> by_pair;
    for (const Sample& copy : copies) {
      auto& [sum, count] = by_pair[copy.pair];
      const double predicted = costs.DurationNs(copy.off->bytes, copy.off_ns());
      sum += std::abs(std::log((predicted + 1) / (copy.on_ns() + 1)));
      ++count;
    }
    double misfit = 0;
    for (const auto& [pair, errors] : by_pair) misfit += errors.first / errors.second;
    return misfit;
  }

  void FitCopies(Work direction, CopyCosts& costs) {
    Samples copies;
    std::ranges::copy_if(samples_, std::back_inserter(copies), [&](const Sample& sample) {
      return sample.off->work == direction && sample.off->bytes >= kSizeableBytes;
    });
    double least_misfit = HUGE_VAL;
    const CopyCosts base = costs;
    for (int step = -1; step <= kStagedSizesTried; ++step) {
      CopyCosts tried = base;
      if (step >= 0) tried.staged_bytes = static_cast<double>(step * kSizeableBytes);
      const std::optional<CopyCosts> fitted = FitRates(copies, tried);
      if (!fitted) continue;
      // Where the sizes do not tell, every step fits about alike, and the base's is kept.
      const double misfit = MisfitOf(copies, *fitted);
      if (misfit > least_misfit - kLeastImprovement) continue;
      least_misfit = misfit;
      costs = *fitted;
    }
    if (least_misfit < HUGE_VAL)
      fitted_[Preset::kCopies].emplace_back(direction == Work::kToHost ? "to_host" : "to_device");
  }

  void FitLaunches() {
    const auto take = [&](std::string_view name, double& figure, const auto& suggest) {
      Take(Preset::kLaunches, name, figure, MedianOfMedians(samples_, suggest));
    };
    take("launch_us", preset_.launch_ns, [](const Sample& sample) -> Suggestion {
      const Issue& issue = sample.off->issue;
      if (sample.off->is_kernel() && issue.has_own_launch && issue.call_ns > 0 &&
          sample.on->issue.call_ns > 0)
        return static_cast<double>(sample.on->issue.call_ns - issue.call_ns);
      return sample.is_plain_gap() && issue.calls == 0 ? Suggestion(sample.gap_growth_ns)
                                                       : Suggestion();
    });
    take("call_us", preset_.call_ns, [&](const Sample& sample) -> Suggestion {
      if (!sample.is_plain_gap() || sample.off->issue.calls == 0) return {};
      return (sample.gap_growth_ns - preset_.launch_ns) / sample.off->issue.calls;
    });
    take("queued_us", preset_.queued_ns, [](const Sample& sample) -> Suggestion {
      const bool is_clear = sample.before != nullptr && sample.off->issue.is_queued &&
                            sample.before->is_kernel() && sample.off->is_kernel() &&
                            sample.before->duration_ns() >= kLongKernelNs;
      return is_clear ? Suggestion(sample.gap_growth_ns) : Suggestion();
    });
    take("kernel_factor", preset_.kernel_factor, [](const Sample& sample) -> Suggestion {
      if (sample.off->work != Work::kKernel || sample.off_ns() < kLongKernelNs) return {};
      return std::max(sample.on_ns() / sample.off_ns(), 1.0);
    });
  }

  void FitStaging() {
    const auto take = [&](std::string_view name, CopyCosts& costs, bool is_in) {
      const auto suggest = [&](const Sample& sample) -> Suggestion {
        if (!sample.had_run_dry ||
            (is_in ? sample.bytes_out() : sample.bytes_in()) > kSizeableBytes)
          return {};
        const double staged =
            std::min(static_cast<double>(is_in ? sample.bytes_in() : sample.bytes_out()),
                     costs.staged_bytes);
        if (staged < kSizeableBytes) return {};
        const double others = preset_.launch_ns + (sample.off->issue.calls * preset_.call_ns);
        return (sample.gap_growth_ns - others) / staged;
      };
      Take(Preset::kCopies, name, costs.staging_ns_per_byte, MedianOfMedians(samples_, suggest));
    };
    take("to_device_staging", preset_.to_device, true);
    take("to_host_staging", preset_.to_host, false);
  }

  // A line through what a step gains at each size. A trace cannot tell the two ends apart.
  void FitRing() {
    std::map<double, std::vector<double>> by_chunk;
    for (const Sample& sample : samples_) {
      const Operation& off = *sample.off;
      if ((off.work != Work::kCollective && off.work != Work::kToPeer) || off.bytes == 0) continue;
      const Passage passage = PassageOf(off.pattern, off.bytes, off.ranks);
      if (passage.steps == 0) continue;
      by_chunk[passage.chunk_bytes].push_back((sample.on_ns() - sample.off_ns()) /
                                              static_cast<double>(passage.steps));
    }
    if (by_chunk.size() < 2) return;
    std::vector<double> chunks;
    std::vector<double> gains;
    for (auto& [chunk, values] : by_chunk) {
      chunks.push_back(chunk);
      gains.push_back(statistics::median(values));
    }
    const auto [fixed, slope] = statistics::simple_ordinary_least_squares(chunks, gains);
    const StepCost each_end{std::max(fixed, 0.0) / 2, std::max(slope, 0.0) / 2};
    preset_.ring = {each_end, each_end};
    fitted_[Preset::kRing].emplace_back("ring");
  }

  Samples samples_;
  Preset preset_;
  std::map<Preset::Section, std::vector<std::string_view>> fitted_;
};

}  // namespace

std::string WhyUnfit(const Pair& pair) {
  if (pair.on().has_migrations()) return "it uses unified memory";
  if (std::string reason = WhyUnpredictable(pair.off()); !reason.empty()) return reason;
  if (pair.matched() < std::max(pair.only_off(), pair.only_on()))
    return "most of the two runs' work differs";
  // The span is no guide, since the host's own work varies more than a short program's costs.
  const Comparison comparison = Compare(pair);
  const auto gains = [&](Part part) { return comparison.parts.at(part).added_ns() > 0; };
  const bool is_slower = std::ranges::any_of(std::array{kCopies, kLaunches, kCollectives}, gains) ||
                         comparison.slowdown.kernels > 1.02;
  return is_slower ? "" : "the second run's work is no slower; the order is OFF ON";
}

Preset FitToSamples(Samples samples, const Preset& base, std::string_view source) {
  return Fitter(std::move(samples), base).Fit(source);
}

Preset FitToPairs(std::span<const Pair> pairs, const Preset& base) {
  std::set<std::string> gpus;
  for (const Pair& pair : pairs) gpus.insert(pair.on().gpu);
  gpus.erase("");
  const std::string source = fmt::format("{} of traces{}{}", Count(std::ssize(pairs), "pair"),
                                         gpus.empty() ? "" : " from ", fmt::join(gpus, ", "));
  Preset preset = FitToSamples(PairSamples(pairs).samples(), base, source);
  preset.description = fmt::format("A fit to {}", source);
  return preset;
}

}  // namespace penrose::tee
