#pragma once

#include "fleet/roles/helper/store.h"

// What the helper demands of a batch before it gives its share. These rules are the conditions of
// docs/auditor/noise.md, so its own noise protects a report whatever the aggregator does.
namespace penrose::helper {

// As Store::PartsOf(). Thread-safe.
using PartSource = std::function<std::vector<std::optional<HeldPart>>(const protocol::Batch&)>;

// A noised, sealed share for each batch of the request, or the reason for refusing it. Each call
// draws new noise, so only one result for a period may ever be shown. `random` must be thread-safe.
std::vector<protocol::BatchShare> ShareBatches(const protocol::Task& task,
                                               const protocol::ShareRequest& request,
                                               const PartSource& parts_of, Random& random);

}  // namespace penrose::helper
