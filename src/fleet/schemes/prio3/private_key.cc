#include "fleet/schemes/prio3/private_key.h"

#include <cmath>
#include <utility>

#include "fleet/schemes/prio3/scheme.h"

namespace penrose::schemes::prio3 {

profile::Profile PrivateKey::Open(const profile::Layout& layout, ByteView released) const {
  std::vector<vdaf::Field64> sum(layout.slots());
  const size_t half = released.size() / 2;
  for (const ByteView sealed : {released.first(half), released.subspan(half)}) {
    const std::optional<Bytes> share = OpenWith(pair_, AsBytes(kReleasedShareInfo), sealed);
    if (!share) Fail("a share is not sealed to the collector's key");
    ByteReader in(*share, "a released share");
    vdaf::AddTo(sum, vdaf::TakeElements<vdaf::Field64>(in, sum.size()));
    in.ExpectEnd();
  }

  // A report's steps fall just short of the mass. Scaling the running sum keeps totals exact.
  const double scale =
      static_cast<double>(layout.mass()) / static_cast<double>(kSteps * StepOf(layout));
  profile::Profile slots;
  for (const profile::Histogram& histogram : layout.histograms()) {
    int64_t total = 0;
    int64_t scaled_total = 0;
    for (const vdaf::Field64 element : histogram.In(sum)) {
      if (std::abs(element.ToSigned()) > kSlotLimit) Fail("its shares are not of the same reports");
      total += element.ToSigned();
      const int64_t before =
          std::exchange(scaled_total, std::llround(static_cast<double>(total) * scale));
      slots.push_back(scaled_total - before);
    }
  }
  return slots;
}

}  // namespace penrose::schemes::prio3
