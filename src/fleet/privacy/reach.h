#pragma once

#include "fleet/profile/fingerprint.h"
#include "fleet/protocol/ladder.h"

namespace penrose::privacy {

// One of a GPU's reports that may be carried up the ladder.
struct CarriedReport {
  protocol::Period period = 0;
  protocol::Level reach = 0;
  profile::Fingerprint fingerprint;
};

// The last level to which a GPU's new report may be carried, given its others. In any run of as
// many periods as a bucket has, that level takes the bucket's `most_reports` from one GPU, and no
// two of them with similar fingerprints. The aggregator cannot tell GPUs apart, so this rule is all
// that bounds one GPU's part in a carried sum.
protocol::Level ReachOf(protocol::Period period, const profile::Fingerprint& fingerprint,
                        std::span<const CarriedReport> others);

}  // namespace penrose::privacy
