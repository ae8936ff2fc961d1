#pragma once

#include "common/base/files.h"
#include "common/db/database.h"

// Finding that one of Penrose's own SQLite files is damaged. A finding is the rest of a sentence
// that starts with the file's name, and is empty if nothing was found. SQLite keeps no checksums,
// so a changed value is not.
namespace penrose::db {

// A role's database is damaged. The message has the file, the finding and the remedy.
class DamageError : public DatabaseError {
 public:
  DamageError(const Path& file, std::string_view finding);
};

// Like About(), but a DamageError names the file already.
template <typename Work>
auto AboutDatabase(const Path& file, const Work& work) {
  try {
    return work();
  } catch (const DamageError&) {
    throw;
  } catch (const Error& error) {
    Fail("{}: {}", file.string(), error.what());
  }
}

// A file's first bytes, and zeros where it ends before.
using FileHeader = std::array<uint8_t, 100>;

// What SQLite would miss: it takes an empty file for a new database, and a cut page for a whole
// one.
std::string DamageByHeader(const Path& file, const FileHeader& header);
// Reads every page.
std::string DamageInPages(Database& database);

// False if there never was one. Fails if it is gone and has left its write-ahead log.
bool DatabaseExists(const Path& file);
// Fails if a role's database is damaged anywhere. It may be in use, or not exist yet.
void RequireWhole(const Path& file);

}  // namespace penrose::db
