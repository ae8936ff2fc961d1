#include "fleet/deployment/backup.h"

#include <fstream>

#include "common/base/text.h"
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
  constexpr std::string_view kMagic = "SQLite format 3";
  std::ifstream in(file, std::ios::binary);
  if (!in) Fail("cannot read {}: {}", file.string(), LastSystemError());
  std::string start(kMagic.size(), ' ');
  in.read(start.data(), std::ssize(start));
  if (start != kMagic) Fail("{} is not a database, nor a backup of one", file.string());
}

void RequireAbsent(const Path& file, std::string_view advice) {
  for (const std::string_view suffix : {"", "-wal"}) {
    if (const Path part = file.string().append(suffix); exists(part))
      Fail("{} exists; {}", part.string(), advice);
  }
}

// A file that is made beside its place, and moved there once it is whole.
class StagedFile {
 public:
  explicit StagedFile(const Path& place) : place_(place), folder_(absolute(place).parent_path()) {}

  Path path() const { return folder_.path() / place_.filename(); }
  void Publish() const {
    SyncToDisk(path());
    std::filesystem::rename(path(), place_);
    SyncToDisk(folder_.path().parent_path());
  }

 private:
  Path place_;
  TemporaryFolder folder_;
};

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
    About(database.string(),
          [&] { db::Sqlite::OpenBesideWriters(database).CopyTo(staged.path()); });
  }
  staged.Publish();
}

int64_t Restore(std::string_view role, const Path& folder, const Path& file, const Clock& clock) {
  RequireDatabase(file);
  const auto restore = [&](const auto& restore_role, const auto& options) {
    const StagedFile copy(options.storage.release_mark);
    return WithCopyOf(file, copy.path(), [&] {
      return restore_role(options.task, options.storage, copy.path(), clock);
    });
  };
  if (role == "aggregator") return restore(aggregator::Restore, aggregator::Options::Load(folder));
  if (role == "helper") return restore(helper::Restore, helper::Options::Load(folder));
  const RoleFile database = FileOf(role, folder);
  RequireAbsent(database.path, fmt::format("stop the {} and move it aside first", role));
  const StagedFile staged(database.path);
  WithCopyOf(file, staged.path(), [&] { database.verify(staged.path()); });
  staged.Publish();
  return 0;
}

}  // namespace penrose::deployment
