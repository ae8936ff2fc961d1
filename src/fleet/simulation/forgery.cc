#include "fleet/simulation/forgery.h"

namespace penrose::simulation {
namespace {

constexpr int64_t kOversize = 1000;
constexpr int64_t kReportsMoved = 10;
// So few leave a ciphertext within its range.
constexpr size_t kJunkBytes = 256;

void Falsify(const profile::Layout& layout, Forgery forgery, profile::Profile& slots) {
  if (forgery == Forgery::kOversized) {
    for (int64_t& slot : slots) slot *= kOversize;
  } else if (forgery == Forgery::kFalseProof) {
    const std::span<int64_t> time = layout.Named("time").In(slots);
    time.front() += kReportsMoved * layout.mass();
    time.back() -= kReportsMoved * layout.mass();
  }
}

}  // namespace

void Forge(const protocol::Task& task, const profile::Profile& profile, Forgery forgery,
           Random& random, protocol::Report& report) {
  const protocol::TaskParameters& parameters = task.parameters();
  profile::ReportParts parts = PartsOf(task.layout(), profile);
  Falsify(task.layout(), forgery, parts.fleet);
  if (parameters.has_ladder())
    Falsify(*task.layout().application_part(), forgery, parts.application);
  SealParts(task, parts, random, report);
  for (const protocol::Part part : parameters.parts()) {
    const std::span<uint8_t> sealed = report[part];
    if (forgery == Forgery::kJunk) random.Fill(sealed.subspan(kJunkBytes, kJunkBytes));
    if (forgery == Forgery::kFalseProof)
      random.Fill(sealed.last(parameters.scheme->costs(parameters.LayoutOf(part)).proof_bytes));
  }
}

}  // namespace penrose::simulation
