#pragma once

#include "fleet/roles/aggregator/store.h"

namespace penrose::aggregator {

// A report that has passed every check that needs no database.
struct Arrival {
  protocol::Report report;
  // Unused under open admission.
  protocol::TokenNonce nonce{};
};

enum class Verdict : uint8_t { kCounted, kRepeated, kTokenSpent, kPeriodFull, kNotOpen };

// Adds reports of one period to its sums, all in one shared transaction unless they could overfill
// it. Those that are not counted leave no trace. On a failure each is either counted or not.
std::vector<Verdict> StoreBatch(Store& store, const protocol::Task& task,
                                const privacy::CatalogMatcher& matcher,
                                std::span<const Arrival* const> arrivals);

}  // namespace penrose::aggregator
