#pragma once

#include "fleet/profile/fingerprint.h"
#include "fleet/protocol/task.h"

namespace penrose::protocol {

// Random, and all that the aggregator knows an application by. Names stay with the collector.
using ApplicationId = std::array<uint8_t, 16>;

// Reports that match nothing, and cohorts too small to stand alone.
constexpr ApplicationId kOtherApplication = {};
constexpr ApplicationId kIdleApplication = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1};
constexpr ApplicationId kUntracedApplication = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2};

inline bool IsReserved(const ApplicationId& id) { return id <= kUntracedApplication; }
// Whether its reports describe kernels.
inline bool IsTraced(const ApplicationId& id) {
  return id != kIdleApplication && id != kUntracedApplication;
}

inline ApplicationId ToApplicationId(ByteView bytes) {
  return ToArray<sizeof(ApplicationId)>(bytes, "an application's id");
}

// "other", "idle", "untraced", or "app-" and the start of the id.
std::string DefaultName(const ApplicationId& id);
// Whether DefaultName() can return `name`, so that no application may be given it.
bool IsDefaultName(std::string_view name);

struct CatalogEntry {
  ApplicationId application{};
  profile::Fingerprint fingerprint;

  auto operator<=>(const CatalogEntry&) const = default;
};

// The collector's whole catalog, as it sends it to the aggregator.
Bytes EncodeCatalog(const Task& task, std::span<const CatalogEntry> entries);
std::vector<CatalogEntry> DecodeCatalog(const Task& task, ByteView message);

}  // namespace penrose::protocol
