#pragma once

#include "common/db/connect.h"

namespace penrose::aggregator {

const db::Schemas& StoreSchemas();
// The same tables under another name, so that no aggregator starts on a backup.
const db::Schemas& BackupSchemas();

struct Table {
  std::string_view name;
  std::string_view columns;
};

// All but `owner`.
constexpr auto kTables = std::to_array<Table>({
    {"catalog", "fingerprint, application, discovered, added, removed, last_seen"},
    {"periods", "period, catalog, reports, release, sealed"},
    {"report_ids", "period, id"},
    {"spent_tokens", "period, nonce"},
    {"unmatched", "period, fingerprint, reports, level"},
    {"partial_sums", "period, application, gpu, lane, reports, sum, reach, application_sum"},
    {"carried_sums", "last_period, application, level, reach, reports, application_sum"},
    {"unreleased", "last_period, application, level, reports, periods, was_named"},
});

}  // namespace penrose::aggregator
