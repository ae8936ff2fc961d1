#include <map>
#include <set>

#include "tee/replay.h"
#include "tee/training.h"

namespace penrose::tee {
namespace {

// A smaller all-reduce carries a loss or a metric, and no bucket.
constexpr int64_t kLeastBucketBytes = 1024;

bool IsBucket(const Operation& operation) {
  return operation.work == Work::kCollective && operation.pattern == Pattern::kAllReduce &&
         operation.bytes >= kLeastBucketBytes && operation.ranks > 1;
}

struct Rank {
  const Workload* workload = nullptr;
  const Operations* operations = nullptr;
  Totals totals;
  std::vector<Operation> buckets;

  double MeanBucketNs() const {
    double sum = 0;
    for (const Operation& bucket : buckets) sum += static_cast<double>(bucket.duration_ns());
    return sum / static_cast<double>(buckets.size());
  }
};

std::vector<Rank> RanksWithBuckets(std::span<const Workload> workloads) {
  std::vector<Rank> ranks;
  int64_t collectives = 0;
  for (const Workload& workload : workloads) {
    collectives += workload.counts.of(Work::kCollective);
    for (const Operations& operations : workload.devices) {
      Rank rank{&workload, &operations};
      for (const Operation& operation : operations) {
        rank.totals.Add(operation.work, operation.start_ns, operation.end_ns);
        if (IsBucket(operation)) rank.buckets.push_back(operation);
      }
      if (!rank.buckets.empty()) ranks.push_back(std::move(rank));
    }
  }
  if (collectives == 0) Fail("there are no collectives, so this is not data-parallel training");
  if (ranks.empty()) {
    Fail(
        "no all-reduce of gradients has a size; record with PyTorch's profiler and "
        "record_shapes=True, or give --parameters");
  }
  return ranks;
}

void RequireOneJob(const std::vector<Rank>& ranks) {
  const auto sizes_of = [](const Rank& rank) {
    std::set<std::pair<int64_t, int32_t>> sizes;
    for (const Operation& bucket : rank.buckets) sizes.emplace(bucket.bytes, bucket.ranks);
    return sizes;
  };
  for (const Rank& rank : ranks) {
    if (sizes_of(rank) == sizes_of(ranks.front())) continue;
    Fail(
        "the all-reduces of ranks in {} and in {} differ; give the traces of one data-parallel "
        "group",
        ranks.front().workload->file, rank.workload->file);
  }
}

// The number of buckets in an iteration.
size_t BucketsPerIteration(const std::vector<Operation>& buckets, int64_t steps) {
  const auto repeats_after = [&](size_t period) {
    return std::ranges::equal(std::span(buckets).subspan(period),
                              std::span(buckets).first(buckets.size() - period), {},
                              &Operation::bytes, &Operation::bytes);
  };
  if (steps > 0 && buckets.size() % steps == 0 && repeats_after(buckets.size() / steps))
    return buckets.size() / steps;
  for (size_t period = 1; period <= buckets.size() / 2; ++period) {
    if (repeats_after(period)) return period;
  }
  if (steps > 1) {
    Fail(
        "the sizes of its all-reduces do not repeat from step to step; record after the second "
        "step, when PyTorch has settled its buckets");
  }
  return buckets.size();
}

// A recording may start within an iteration. The longest pause is the forward pass.
size_t FirstOfIteration(const std::vector<Operation>& buckets, size_t period) {
  if (buckets.size() < 2 * period) return 0;
  std::vector<std::pair<double, double>> pauses(period);
  for (size_t i = 1; i < buckets.size(); ++i) {
    pauses[i % period].first += static_cast<double>(buckets[i].start_ns - buckets[i - 1].end_ns);
    ++pauses[i % period].second;
  }
  const auto mean = [](const auto& pause) { return pause.first / pause.second; };
  return std::ranges::max_element(pauses, {}, mean) - pauses.begin();
}

// The last bucket may have had to queue behind the others. `operation` only moves forward, so
// iterations must come in order.
int64_t EndOfBackward(Operations::Cursor& operation, std::span<const Operation> buckets) {
  const Operation& last = buckets.back();
  if (!last.issue.is_queued) return last.start_ns;
  const int64_t first_ns = buckets.front().start_ns;
  int64_t end_ns = first_ns;
  for (; !operation.at_end() && operation->start_ns < last.start_ns; ++operation) {
    if (operation->work == Work::kKernel && operation->start_ns >= first_ns)
      end_ns = std::max(end_ns, operation->end_ns);
  }
  return std::min(end_ns, last.start_ns);
}

// All but the quickest exchange of each size include a wait for some rank.
StepCost LinkOf(const std::vector<Rank>& ranks) {
  std::map<std::pair<int64_t, int64_t>, int64_t> quickest;
  for (const Rank& rank : ranks) {
    for (const Operation& bucket : rank.buckets) {
      int64_t& time = quickest.try_emplace({bucket.bytes, bucket.ranks}, INT64_MAX).first->second;
      time = std::min(time, bucket.duration_ns());
    }
  }
  double time_ns = 0;
  double steps = 0;
  double bytes = 0;
  for (const auto& [size, time] : quickest) {
    const Passage passage = PassageOf(Pattern::kAllReduce, size.first, size.second);
    time_ns += static_cast<double>(time);
    steps += static_cast<double>(passage.steps);
    bytes += passage.bytes();
  }
  const double latency_ns = std::min(kAssumedLink.fixed_ns, time_ns / steps / 2);
  return {latency_ns, std::max(time_ns - (steps * latency_ns), 1.0) / bytes};
}

std::vector<OtherCollective> OthersOf(const Operations& operations, double iterations) {
  std::map<std::pair<Pattern, int64_t>, double> counts;
  for (const Operation& operation : operations) {
    if (operation.work == Work::kCollective && !IsBucket(operation))
      counts[{operation.pattern, operation.bytes}] += 1 / iterations;
  }
  std::vector<OtherCollective> others;
  for (const auto& [kind, count] : counts) others.push_back({kind.first, kind.second, count});
  return others;
}

double ComputeFactor(const Operations& operations, int64_t span_ns, Preset preset) {
  preset.ring = {};
  return static_cast<double>(ReplayTotals({&operations, 1}, preset).span_ns + 1) /
         static_cast<double>(span_ns + 1);
}

}  // namespace

Training TracedTraining(std::span<const Workload> ranks, const Preset& preset) {
  const std::vector<Rank> all = RanksWithBuckets(ranks);
  RequireOneJob(all);
  // The rank that waits least is the one that the others wait for.
  const Rank& slowest = *std::ranges::min_element(all, {}, &Rank::MeanBucketNs);
  const std::vector<Operation>& buckets = slowest.buckets;
  const size_t period = BucketsPerIteration(buckets, slowest.workload->steps);
  const size_t first = FirstOfIteration(buckets, period);
  const size_t iterations = (buckets.size() - first) / period;
  const size_t whole = (buckets.size() - 1) / period;
  const double iteration_ns =
      whole == 0 ? static_cast<double>(slowest.totals.span_ns)
                 : static_cast<double>(buckets[whole * period].start_ns - buckets[0].start_ns) /
                       static_cast<double>(whole);

  Training training{.name = Path(slowest.workload->file).filename(),
                    .gradients = std::vector<Gradient>(period),
                    .element_bytes = 1,
                    .compute_ns = iteration_ns,
                    .compute_source = "from the trace",
                    .link = LinkOf(all)};
  const double weight = 1 / static_cast<double>(iterations);
  Operations::Cursor cursor = slowest.operations->begin();
  for (size_t iteration = 0; iteration < iterations; ++iteration) {
    const auto own = std::span(buckets).subspan(first + (iteration * period), period);
    const int64_t end_ns = EndOfBackward(cursor, own);
    training.compute_ns -= weight * static_cast<double>(own.back().end_ns - end_ns);
    for (size_t i = 0; i < period; ++i) {
      training.gradients[i].elements = own[i].bytes;
      training.gradients[i].lead +=
          weight * static_cast<double>(std::max<int64_t>(end_ns - own[i].start_ns, 0));
    }
  }
  training.compute_ns = std::max(training.compute_ns, 1.0);
  for (Gradient& gradient : training.gradients)
    gradient.lead = std::min(gradient.lead / training.compute_ns, 1.0);
  training.recorded = {
      .gpus = buckets.front().ranks,
      .iteration_ns = iteration_ns,
      .compute_factor = ComputeFactor(*slowest.operations, slowest.totals.span_ns, preset),
      .others = OthersOf(*slowest.operations,
                         static_cast<double>(buckets.size()) / static_cast<double>(period))};
  return training;
}

}  // namespace penrose::tee
