#include "fleet/roles/helper/batches.h"

#include "common/base/parallel.h"
#include "common/base/text.h"
#include "fleet/privacy/release_plan.h"

namespace penrose::helper {
namespace {

using protocol::Batch;
using protocol::ReportKey;

// For each part, the reports that the request names, sorted and with their repeats.
using Named = protocol::ByPart<std::vector<ReportKey>>;

Named NamedIn(const protocol::ShareRequest& request) {
  Named named;
  for (const auto& [part, level, members] : request.batches)
    named[part].insert(named[part].end(), members.begin(), members.end());
  std::ranges::sort(named.fleet);
  std::ranges::sort(named.application);
  return named;
}

// Empty if it may be released. Otherwise `seeds` is incomplete.
std::string WhyNot(const protocol::TaskParameters& task, protocol::Period period,
                   const Named& named, const Batch& batch,
                   std::vector<std::optional<HeldPart>> parts, std::vector<Bytes>& seeds) {
  if (std::ssize(batch.members) < task.min_cohort)
    return fmt::format("the batch has fewer than {}", Count(task.min_cohort, "report"));
  if (batch.part == protocol::Part::kFleet && batch.level > 0) return "no fleet part is carried";
  for (size_t i = 0; i < parts.size(); ++i) {
    const ReportKey& member = batch.members[i];
    std::optional<HeldPart>& part = parts[i];
    if (std::ranges::equal_range(named[batch.part], member).size() > 1)
      return "a report's part is named twice";
    if (protocol::kLadder.at(batch.level).LastOf(member.period) != period)
      return "a report is not of the batch's bucket";
    if (!part) return "the helper does not hold a report: it never verified, or is spent or lost";
    if (part->reach < batch.level) return "a report may not be carried so far";
    seeds.push_back(std::move(part->seed));
  }
  return "";
}

Bytes ShareOf(const protocol::Task& task, const privacy::Noise& noise, const Batch& batch,
              std::span<const Bytes> seeds, Random& random) {
  const schemes::Scheme& scheme = task.scheme(batch.part);
  const std::unique_ptr<schemes::Sum> sum = scheme.NewSum();
  for (const Bytes& seed : seeds) sum->Add(scheme.for_helper().TermOf(seed));
  privacy::DiscreteGaussian gaussian(random);
  sum->AddNoise(DrawSlotNoise(task.parameters(), noise, batch.part, batch.level, gaussian), random);
  return sum->Release(random);
}

}  // namespace

std::vector<protocol::BatchShare> ShareBatches(const protocol::Task& task,
                                               const protocol::ShareRequest& request,
                                               const PartSource& parts_of, Random& random) {
  const privacy::Noise noise = privacy::Calibrate(task.parameters());
  const Named named = NamedIn(request);
  std::vector<protocol::BatchShare> shares(request.batches.size());
  ParallelFor(shares.size(), [&](size_t i) {
    const Batch& batch = request.batches[i];
    std::vector<Bytes> seeds;
    shares[i].refusal =
        WhyNot(task.parameters(), request.period, named, batch, parts_of(batch), seeds);
    if (shares[i].refusal.empty()) shares[i].sealed = ShareOf(task, noise, batch, seeds, random);
  });
  return shares;
}

}  // namespace penrose::helper
