#include "common/db/sqlite.h"

#include "support/fixtures.h"

namespace penrose::db {
namespace {

namespace fs = std::filesystem;

constexpr auto kMigrations = std::to_array<std::string_view>(
    {"CREATE TABLE notes (text TEXT NOT NULL)", "ALTER TABLE notes ADD stars INTEGER DEFAULT 3",
     "DELETE FROM notes; not SQL"});

Schema Version(size_t version) { return {"tester", 42, std::span(kMigrations).first(version)}; }

class SqliteTest : public testing::Test {
 protected:
  TemporaryFolder folder;
  Path path = folder.path() / "odd ?#% name.db";
};

TEST_F(SqliteTest, ValuesStayValuesAndFilesArePrivate) {
  Sqlite database = Sqlite::Open(path, Version(1));
  const std::string text = "'); DROP TABLE notes; --";
  EXPECT_EQ(database.Execute("INSERT INTO notes VALUES (?), (?)", text, std::string_view()), 2);
  EXPECT_EQ(database.QueryInteger("SELECT count(*) FROM notes WHERE text IN (?, '')", text), 2);
  for (const fs::directory_entry& entry : fs::directory_iterator(folder.path())) {
    EXPECT_EQ(entry.status().permissions(), fs::perms::owner_read | fs::perms::owner_write)
        << entry.path();
  }
}

TEST_F(SqliteTest, MigrationsKeepRowsAndAFailedOneChangesNothing) {
  Sqlite::Open(path, Version(1)).Execute("INSERT INTO notes VALUES ('a')");
  EXPECT_ERROR(Sqlite::Open(path, Version(3)), "syntax error");
  EXPECT_EQ(Sqlite::Open(path, Version(2)).QueryInteger("SELECT stars FROM notes"), 3);
  EXPECT_ERROR(Sqlite::Open(path, Version(1)), "schema version 2");
}

TEST_F(SqliteTest, ForeignFilesAreRefusedUntouched) {
  Sqlite::Open(path, Version(1));
  const std::string before = ReadFile(path);
  EXPECT_ERROR(Sqlite::Open(path, {"relay", 7, kMigrations}),
               "not the database of a Penrose relay");
  EXPECT_EQ(ReadFile(path), before);
  const test::TemporaryFile text(std::string(200, 'x'));
  EXPECT_ERROR(Sqlite::Open(text.path(), Version(1)), "not a database");
}

}  // namespace
}  // namespace penrose::db
