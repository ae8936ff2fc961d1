#include "common/db/damage.h"

#include "common/base/text.h"
#include "common/db/sqlite.h"

namespace penrose::db {
namespace {

// The pages that a file lacks may be there, while it is written or after a crash.
bool HasLog(const Path& file) {
  return std::ranges::any_of(std::array{"-wal", "-journal"}, [&](const char* suffix) {
    std::error_code absent;
    return std::filesystem::file_size(canonical(file).string() + suffix, absent) > 0 && !absent;
  });
}

// The header has the page size at 16, in which 1 means 65,536, and the number of pages at 28.
uint64_t SizeBy(const FileHeader& header) {
  ByteReader in(header, "a database's header");
  in.Take(16);
  const uint64_t page_bytes = in.Take<uint16_t>();
  in.Take(10);
  return (page_bytes == 1 ? 65536 : page_bytes) * in.Take<uint32_t>();
}

}  // namespace

DamageError::DamageError(const Path& file, std::string_view finding)
    : DatabaseError(fmt::format(
          "{0} {1}. Move {2} and any {2}-wal aside; then `penrose restore` a server's backup, or "
          "start anew without what it held",
          file.string(), finding, file.filename().string())) {}

std::string DamageByHeader(const Path& file, const FileHeader& header) {
  constexpr std::string_view kMagic = "SQLite format 3";
  // In this order, a checkpoint that extends the file meanwhile is not taken for a cut.
  const bool has_log = HasLog(file);
  const uint64_t size = file_size(file);
  if (size == 0) return "is damaged: it is empty";
  if (!AsText(header).starts_with(kMagic.substr(0, size)))
    return "is not a database, or its start is damaged";
  if (size < header.size()) return "is damaged: it is cut short, within its header";
  if (const uint64_t whole = SizeBy(header); size < whole && !has_log)
    return fmt::format("is damaged: it is cut short, at {} of {} bytes", size, whole);
  return "";
}

// Only the findings on the file's structure count, which come first and under this heading. Those
// on values cannot be trusted: SQLite 3.40 finds a NULL in a sound WITHOUT ROWID table whose key's
// columns are not its first.
std::string DamageInPages(Database& database) {
  Rows rows = database.Query("PRAGMA quick_check(1)");
  if (!rows.Next() || !rows.Text(0).starts_with("*** in database main ***")) return "";
  const std::string_view report = rows.Text(0);
  return fmt::format("is damaged: {}", Excerpt(report.substr(report.rfind('\n') + 1), 200));
}

bool DatabaseExists(const Path& file) {
  // In this order, since another process may be creating both.
  const bool has_log = std::filesystem::exists(file.string() + "-wal");
  if (exists(file)) return true;
  if (!has_log) return false;
  Fail(
      "{0} is missing, and {1}-wal shows that there was one. Put it back, or move {1}-wal aside; "
      "then `penrose restore` a server's backup, or start anew without what it held",
      file.string(), file.filename().string());
}

void RequireWhole(const Path& file) {
  if (!DatabaseExists(file)) return;
  const std::string damage = AboutDatabase(file, [&] {
    Sqlite database = Sqlite::OpenBesideWriters(file);
    return DamageInPages(database);
  });
  if (!damage.empty()) throw DamageError(file, damage);
}

}  // namespace penrose::db
