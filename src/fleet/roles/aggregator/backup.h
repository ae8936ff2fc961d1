#pragma once

#include "fleet/roles/aggregator/storage.h"
#include "fleet/roles/aggregator/store.h"

namespace penrose::aggregator {

// Fills an empty database from a file of storage::BackUp(). A period that has ended may have been
// released since the backup, and so never will be now. Returns the number of reports that are
// withheld for that.
int64_t Restore(const protocol::Task& task, const Storage& storage, const Path& file,
                const Clock& clock);

}  // namespace penrose::aggregator
