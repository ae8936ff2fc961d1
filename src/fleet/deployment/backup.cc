#include "fleet/deployment/backup.h"

#include <fstream>

#include "common/base/staged_file.h"
#include "common/base/text.h"
#include "common/db/damage.h"
#include "fleet/deployment/role_folder.h"
#include "fleet/roles/aggregator/backup.h"
#include "fleet/roles/aggregator/options.h"
#include "fleet/roles/collector/options.h"
#include "fleet/roles/collector/store.h"
#include "fleet/roles/helper/helper.h"
#include "fleet/roles/helper/options.h"
#include "fleet/roles/issuer/options.h"
#include "fleet/roles/issuer/store.h"

namespace penrose::deployment {
namespace {

// The database of a role that has only SQLite.
struct RoleFile {
  Path path;
  // Fails unless the file is of this role and task.
  std::function<void(const Path&)> verify;
};

template <typename Options, typename Store>
RoleFile FileOf(const Path& folder) {
  const Options options = Options::Load(folder);
  return {options.database, [id = options.task.id()](const Path& file) { Store(file, id); }};
}

RoleFile FileOf(std::string_view role, const Path& folder) {
  return role == "issuer" ? FileOf<issuer::Options, issuer::Store>(folder)
                          : FileOf<collector::Options, collector::Store>(folder);
}

void RequireDatabase(const Path& file) {
  if (!db::DatabaseExists(file))
    Fail("{} does not exist, so there is nothing to back up", file.string());
}

std::string DamageOfBackup(const Path& file) try {
  std::ifstream in(file, std::ios::binary);
  if (!in) Fail("cannot read {}: {}", file.string(), LastSystemError());
  if (!is_regular_file(file)) Fail("{} is not a plain file, as a backup is", file.string());
  db::FileHeader header{};
  in.read(reinterpret_cast<char*>(header.data()), sizeof header);
  if (std::string damage = db::DamageByHeader(file, header); !damage.empty()) return damage;
  db::Sqlite backup = db::Sqlite::OpenForReading(file);
  return db::DamageInPages(backup);
} catch (const db::DatabaseError& error) {
  return fmt::format("is damaged: {}", error.what());
}

void RequireAbsent(const Path& file, std::string_view advice) {
  for (const std::string_view suffix : {"", "-wal"}) {
    if (const Path part = file.string().append(suffix); exists(part))
      Fail("{} exists; {}", part.string(), advice);
  }
}

void PublishDatabase(const StagedFile& staged, const Path& place) {
  // SQLite leaves its log, and says nothing, if it cannot empty it into the file on closing.
  if (std::filesystem::exists(staged.path().string() + "-wal"))
    Fail("cannot write all of {}; its disk may be full", place.string());
  if (!staged.Publish()) Fail("{} has appeared meanwhile, and is left as it is", place.string());
}

// Errors name the backup, and not its copy.
template <typename Use>
auto WithCopyOf(const Path& file, const Path& copy, const Use& use) {
  try {
    db::Sqlite::OpenForReading(file).CopyTo(copy);
    return use();
  } catch (const Error& error) {
    const std::string_view message = error.what();
    if (!message.starts_with(copy.string())) Fail("cannot restore {}: {}", file.string(), message);
    Fail("{}{}", file.string(), message.substr(copy.string().size()));
  }
}

// For an aggregator or a helper. A restore that fails leaves no new file, which a server would take
// for an empty database.
template <typename Options, typename RestoreRole>
int64_t RestoreRows(const Options& options, const RestoreRole& restore, const Path& file,
                    const Clock& clock) {
  auto storage = options.storage;
  const Path place = storage.database.text();
  std::optional<StagedFile> staged;
  if (!storage.database.is_url() && !db::DatabaseExists(place))
    storage.database = db::Location(staged.emplace(place).path());
  const StagedFile copy(storage.release_mark);
  const int64_t withheld = WithCopyOf(
      file, copy.path(), [&] { return restore(options.task, storage, copy.path(), clock); });
  if (staged) PublishDatabase(*staged, place);
  return withheld;
}

}  // namespace

void BackUp(std::string_view role, const Path& folder, const Path& file) {
  RequireAbsent(file, "a backup never overwrites");
  const StagedFile staged(file);
  const auto back_up = [&](const storage::Format& format, const auto& options) {
    const db::Location& database = options.storage.database;
    if (!database.is_url()) RequireDatabase(database.text());
    storage::BackUp(format, database, options.task.id(), staged.path());
  };
  if (role == "aggregator") {
    back_up(aggregator::StoreFormat(), aggregator::Options::Load(folder));
  } else if (role == "helper") {
    back_up(helper::StoreFormat(), helper::Options::Load(folder));
  } else {
    const Path database = FileOf(role, folder).path;
    RequireDatabase(database);
    db::RequireWhole(database);
    db::AboutDatabase(database,
                      [&] { db::Sqlite::OpenBesideWriters(database).CopyTo(staged.path()); });
  }
  PublishDatabase(staged, file);
}

int64_t Restore(std::string_view role, const Path& folder, const Path& file, const Clock& clock) {
  if (const std::string damage = DamageOfBackup(file); !damage.empty()) {
    Fail("{} {}. Nothing was restored; copy the backup again, or use an earlier one", file.string(),
         damage);
  }
  const auto restore = [&](const auto& restore_role, const auto& options) {
    const Descriptor lock = LockForRestoring(role, folder);
    return RestoreRows(options, restore_role, file, clock);
  };
  if (role == "aggregator") return restore(aggregator::Restore, aggregator::Options::Load(folder));
  if (role == "helper") return restore(helper::Restore, helper::Options::Load(folder));
  const RoleFile database = FileOf(role, folder);
  const Descriptor lock = LockForRestoring(role, folder);
  RequireAbsent(database.path, "move it aside first");
  const StagedFile staged(database.path);
  WithCopyOf(file, staged.path(), [&] { database.verify(staged.path()); });
  PublishDatabase(staged, database.path);
  return 0;
}

}  // namespace penrose::deployment
