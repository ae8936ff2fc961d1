#include "fleet/decisions/whatif.h"

#include "fleet/decisions/limits.h"
#include "fleet/roles/collector/bound.h"
#include "fleet/roles/collector/valid_shares.h"

namespace penrose::decisions {
namespace {

using collector::Estimate;
using collector::Pool;
using trace::KernelClass;

// A counter this far above the busy share surely limits its kernel, and this far below it may.
constexpr double kCounterMargin = 0.2;
// An assumption, for an application whose kernels' durations are withheld.
constexpr double kUsualShortLaunches = 0.5;

Share Around(double share, double error) {
  return {share, std::max(share - error, 0.0), std::min(share + error, 1.0)};
}

Share Plus(const Share& a, const Share& b) {
  return {a.likely + b.likely, a.low + b.low, std::min(a.high + b.high, 1.0)};
}

Share Times(const Share& a, const Share& b) {
  return {a.likely * b.likely, a.low * b.low, a.high * b.high};
}

Share Exactly(double share) { return {share, share, share}; }

// The time of several classes or stalls, whose errors are independent.
Share TimeIn(const Pool& pool, const std::vector<std::string_view>& names) {
  double share = 0;
  double error = 0;
  for (const std::string_view name : names) {
    const Estimate estimate = FindEstimate(pool.time_by_class, name).value_or(Estimate());
    share += estimate.share;
    error = std::hypot(error, estimate.error);
  }
  return Around(share, error);
}

std::string_view BinOf(KernelClass kernel_class) {
  return kernel_class == KernelClass::kCommunication ? "exposed_communication"
                                                     : NameOf(kernel_class);
}

// Families are shares of kernel time. Each gets the same part of its class's wall time.
std::vector<Share> WallTimeOfFamilies(const Pool& pool) {
  if (pool.time_by_family.empty()) return {};
  std::map<KernelClass, double> of_class;
  for (const trace::Family& family : trace::Families())
    of_class[family.kernel_class] += pool.time_by_family.at(family.index).share;
  std::vector<Share> shares;
  for (const trace::Family& family : trace::Families()) {
    const Estimate& own = pool.time_by_family.at(family.index);
    const double whole = of_class[family.kernel_class];
    // The others of its class bound it too: alone, it has all of the class.
    const double error = own.error * (1 - (own.share / whole)) / whole;
    shares.push_back(own.share > 0 ? Times(Around(own.share / whole, error),
                                           TimeIn(pool, {BinOf(family.kernel_class)}))
                                   : Share());
  }
  return shares;
}

// The classes that compute, and that `is_wanted` takes.
std::vector<std::string_view> ClassesWhere(const std::function<bool(KernelClass)>& is_wanted) {
  std::vector<std::string_view> names;
  for (size_t i = 0; i < static_cast<size_t>(KernelClass::kCommunication); ++i) {
    if (is_wanted(static_cast<KernelClass>(i))) names.push_back(trace::kKernelClassNames.at(i));
  }
  return names;
}

Share ComputingTime(const Pool& pool) {
  return TimeIn(pool, ClassesWhere([](KernelClass) { return true; }));
}

// Any kernel may fall short of its usual limit, so the rule alone promises nothing. At most, memory
// limits every kernel, and the tensor cores every product.
Share LimitedByRule(Limit limit, const Pool& pool) {
  const auto is_usual = [&](KernelClass each) { return UsualLimit(each) == limit; };
  const Share usual = TimeIn(pool, ClassesWhere(is_usual));
  Share share{.likely = usual.likely, .high = usual.high};
  if (limit == Limit::kMemory) share.high = ComputingTime(pool).high;
  const std::vector<Share> families = WallTimeOfFamilies(pool);
  for (const trace::Family& family : trace::Families().first(families.size())) {
    if (UsualLimit(family) == limit) share.likely += families[family.index].likely;
    if (is_usual(family.kernel_class)) share.likely -= families[family.index].likely;
  }
  share.likely = std::max(share.likely, 0.0);
  return share;
}

// The share of kernel time in which a counter reaches `least`, and its error.
Share Reaching(double least, const profile::Histogram& counter, const Pool& pool) {
  double share = 0;
  double error = 0;
  for (size_t bin = 0; bin < counter.size(); ++bin) {
    if (counter.axis.edges[bin] < std::llround(100 * least)) continue;
    share += counter.In(pool.shares)[bin];
    error = std::hypot(error, counter.In(pool.errors)[bin]);
  }
  return Around(share, error);
}

double ShareThatMeasured(const std::string& counter, const Pool& pool) {
  const auto traced = static_cast<double>(std::max<int64_t>(pool.measured_by.at("time"), 1));
  return std::min(static_cast<double>(pool.measured_by.at(counter)) / traced, 1.0);
}

Share LimitedBy(Limit limit, const Pool& pool, const profile::Layout& layout) {
  const profile::Histogram& counter = layout.Named(limit == Limit::kMemory ? "dram" : "tensor");
  const Share busy{Reaching(collector::kBusyShare, counter, pool).likely,
                   Reaching(collector::kBusyShare + kCounterMargin, counter, pool).low,
                   Reaching(collector::kBusyShare - kCounterMargin, counter, pool).high};
  // Counters are shares of kernel time, which includes that of collectives.
  const Share kernels = Plus(ComputingTime(pool), TimeIn(pool, {"exposed_communication"}));
  const double counted = ShareThatMeasured(counter.name, pool);
  return Plus(Times(Exactly(counted), Times(busy, kernels)),
              Times(Exactly(1 - counted), LimitedByRule(limit, pool)));
}

std::map<std::string, Share> WallTimeByHardware(const Pool& pool, const profile::Layout& layout) {
  Share memory = LimitedBy(Limit::kMemory, pool, layout);
  Share tensor = LimitedBy(Limit::kTensor, pool, layout);
  // Time in which both are busy is divided between them.
  const double computing = ComputingTime(pool).likely;
  if (const double both = memory.likely + tensor.likely; both > computing) {
    memory = Times(memory, {computing / both, computing / both, 1});
    tensor = Times(tensor, {computing / both, computing / both, 1});
  }
  const double short_launches = FindEstimate(pool.pressures, "short_launches")
                                    .value_or(Estimate{.share = kUsualShortLaunches})
                                    .share;
  // A collective may be waiting for a late rank, a copy may stay within the GPU, and an idle GPU
  // may be waiting for its data.
  const Share copies = TimeIn(pool, {"exposed_copy"});
  return {{"bandwidth", Plus(memory, {.high = copies.high})},
          {"tensor", tensor},
          {"launch", Times(TimeIn(pool, {"idle"}), {short_launches, 0, 1})},
          {"link", Times(TimeIn(pool, {"exposed_communication", "exposed_copy"}), {1, 0, 1})}};
}

// Makes each of `figures` the mean of the parts' own, by their hours. A part that lacks them is
// taken to be like the whole.
void Reweigh(std::vector<Estimate> Pool::* group, std::span<const Pool* const> parts,
             const profile::Layout& layout, std::span<Estimate> figures,
             const std::function<double(const Pool&)>& hours_of) {
  if (figures.empty()) return;
  std::vector<double> sums(figures.size());
  double total = 0;
  for (const Pool* part : parts) {
    const bool has_own = FindEstimate(part->*group, figures[0].name).has_value();
    const std::vector<Estimate> own =
        has_own ? WithValidShares(*part, layout).*group : std::vector<Estimate>();
    const double hours = hours_of(*part);
    for (size_t i = 0; i < sums.size(); ++i)
      sums[i] += hours * FindEstimate(own, figures[i].name).value_or(figures[i]).share;
    total += hours;
  }
  for (size_t i = 0; total > 0 && i < sums.size(); ++i) figures[i].share = sums[i] / total;
}

}  // namespace

Pool AsModelled(const Pool& pool, const collector::Pools& pools, const profile::Layout& layout) {
  Pool modelled = WithValidShares(pool, layout);
  if (pool.traced_share) return modelled;
  std::vector<const Pool*> parts;
  for (const Pool& part : pools.applications) {
    if (!part.time_by_class.empty() && (&pool == &pools.fleet || part.gpu == pool.gpu))
      parts.push_back(&part);
  }
  const auto hours_in = [](const Pool& part, const std::vector<std::string_view>& stalls) {
    return std::max(part.gpu_hours, 0.0) * std::clamp(TimeIn(part, stalls).likely, 0.0, 1.0);
  };
  Reweigh(&Pool::time_by_family, parts, layout, modelled.time_by_family, [&](const Pool& part) {
    return std::max(part.gpu_hours, 0.0) - hours_in(part, {"idle", "exposed_copy"});
  });
  const auto launches = std::ranges::find(modelled.pressures, "short_launches", &Estimate::name);
  if (launches != modelled.pressures.end()) {
    Reweigh(&Pool::pressures, parts, layout, std::span(&*launches, 1),
            [&](const Pool& part) { return hours_in(part, {"idle"}); });
  }
  return modelled;
}

std::map<std::string, Share> WallTimeBy(Target target, const Pool& pool,
                                        const profile::Layout& layout) {
  if (pool.time_by_class.empty()) return {};
  if (target == Target::kHardware) return WallTimeByHardware(pool, layout);
  std::map<std::string, Share> shares;
  if (target == Target::kClass) {
    for (const auto& [name, share, error] : pool.time_by_class) shares[name] = Around(share, error);
    return shares;
  }
  for (size_t i = 0; const Share& share : WallTimeOfFamilies(pool)) {
    if (share.likely > 0) shares[trace::Families()[i].name] = share;
    ++i;
  }
  return shares;
}

double CountedShare(const Pool& pool) {
  return (ShareThatMeasured("dram", pool) + ShareThatMeasured("tensor", pool)) / 2;
}

std::optional<Share> SavingOf(const WhatIf& what_if, const Pool& pool,
                              const profile::Layout& layout) {
  std::map<std::string, Share> time = WallTimeBy(what_if.target, pool, layout);
  if (time.empty()) return std::nullopt;
  Share saved;
  double most = 0;
  for (const auto& [name, factor] : what_if.factors) {
    saved = Plus(saved, Times(time[name], Exactly(1 - (1 / factor))));
    most = std::max(most, 1 - (1 / factor));
  }
  // The members' high ends may be of the same time.
  saved.high = std::min(saved.high, most);
  return saved;
}

}  // namespace penrose::decisions
