#pragma once

#include "fleet/roles/aggregator/store.h"

namespace penrose::aggregator {

// A report that has passed every check that needs no database.
struct CheckedReport {
  protocol::Report report;
  // Unused under open admission.
  protocol::TokenNonce nonce{};
  protocol::ByPart<schemes::Accepted> parts;
};

enum class Verdict : uint8_t { kCounted, kRepeated, kTokenSpent, kPeriodFull, kNotOpen };

// Adds reports of one period to its sums in one transaction, or one by one if together they would
// pass the period's limit. A report that is not counted leaves no trace. After a failure some may
// have been counted, but none in part.
std::vector<Verdict> StoreBatch(Store& store, const protocol::Task& task,
                                const privacy::CatalogMatcher& matcher,
                                std::span<const CheckedReport* const> arrivals);

}  // namespace penrose::aggregator
