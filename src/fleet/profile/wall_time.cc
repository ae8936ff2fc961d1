#include "fleet/profile/wall_time.h"

namespace penrose::profile {
namespace {

constexpr auto kComputeClasses = static_cast<int64_t>(trace::KernelClass::kCommunication);
constexpr int64_t kPrecisions = trace::kVersion1Precisions;
constexpr int64_t kComputeBins = kComputeClasses * kPrecisions;

// Bins are those of the full layout.
constexpr int64_t BinOf(Stall stall) { return kComputeBins + static_cast<int64_t>(stall); }

int64_t BinOf(KernelKind kind) {
  if (kind.kernel_class == trace::KernelClass::kCommunication)
    return BinOf(Stall::kExposedCommunication);
  return (static_cast<int64_t>(kind.kernel_class) * kPrecisions) +
         static_cast<int64_t>(kind.precision);
}

void AddTime(int64_t bin, double nanoseconds, Tally& tally) {
  tally.Add(Measure::kTimeByClassAndPrecision, bin, nanoseconds);
  tally.Add(Measure::kTimeByClass,
            bin < kComputeBins ? bin / kPrecisions : kComputeClasses + bin - kComputeBins,
            nanoseconds);
  tally.Add(Measure::kTimeByPrecision, bin < kComputeBins ? bin % kPrecisions : kPrecisions,
            nanoseconds);
}

}  // namespace

WallTimeTally::WallTimeTally(int64_t start_ns, Tally& tally)
    : tally_(&tally), account_(start_ns), shares_(kComputeBins) {}

void WallTimeTally::AddKernel(KernelKind kind, int64_t start_ns, int64_t end_ns) {
  const int64_t kernels_end_ns =
      std::max(account_.until_ns(timeline::kCompute), account_.until_ns(timeline::kCommunication));
  if (kernels_end_ns != INT64_MIN) tally_->Add(Measure::kGap, start_ns - kernels_end_ns, 1);
  const bool computes = kind.kernel_class != trace::KernelClass::kCommunication;
  account_.Add(computes ? timeline::kCompute : timeline::kCommunication, start_ns, end_ns);
  if (computes) shares_.Add(BinOf(kind), start_ns, end_ns);
}

timeline::TimeSplit WallTimeTally::Finish() {
  const std::vector<double>& computed_ns = shares_.Finish();
  for (int64_t bin = 0; bin < kComputeBins; ++bin) {
    if (computed_ns[bin] > 0) AddTime(bin, computed_ns[bin], *tally_);
  }
  const timeline::TimeSplit split = account_.Finish();
  AddTime(BinOf(Stall::kExposedCommunication),
          static_cast<double>(split.exposed_ns[timeline::kCommunication]), *tally_);
  AddTime(BinOf(Stall::kExposedCopy), static_cast<double>(split.copies_ns()), *tally_);
  return split;
}

void TallyIdle(double nanoseconds, Tally& tally) {
  AddTime(BinOf(Stall::kIdle), nanoseconds, tally);
}

void TallyAlone(KernelKind kind, int64_t duration_ns, Tally& tally) {
  AddTime(BinOf(kind), static_cast<double>(duration_ns), tally);
}

}  // namespace penrose::profile
