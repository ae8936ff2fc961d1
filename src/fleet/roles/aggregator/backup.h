#pragma once

#include "fleet/roles/aggregator/storage.h"
#include "fleet/roles/aggregator/store.h"

// A backup is an SQLite file, whichever database it is of and goes to.
namespace penrose::aggregator {

// Opens a database for reading without migrating it, since an earlier version may be running on it.
// A file is copied into `scratch`, which must outlast the store.
Store OpenUnchanged(const protocol::Task& task, const Storage& storage,
                    const TemporaryFolder& scratch, const Clock& clock);

// Copies one state of the database into a new file, while aggregators go on using it.
void BackUp(const protocol::Task& task, const Storage& storage, const Path& file,
            const Clock& clock);

// Fills an empty database from `file`, which is migrated in place. A period that has ended may have
// been released since the backup, and so never will be now. Returns the number of reports that are
// withheld for that.
int64_t Restore(const protocol::Task& task, const Storage& storage, const Path& file,
                const Clock& clock);

}  // namespace penrose::aggregator
