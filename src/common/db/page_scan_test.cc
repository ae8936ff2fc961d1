#include "common/base/random.h"
#include "common/db/sqlite.h"
#include "support/fixtures.h"

namespace penrose::db {
namespace {

using IntegerRows = std::vector<std::vector<std::optional<int64_t>>>;

// Integers of every width, other types, long rows, gaps among the ids, and a column added late.
constexpr std::string_view kMixedRows = R"sql(
  CREATE TABLE t (a INTEGER, note TEXT, b, c INT);
  WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 1500)
  INSERT INTO t (rowid, a, note, b, c) SELECT 7 * i - 900, (1 << (i % 64)) - i % 3, printf('%.*c', i % 97 * (i % 5) * 30, 'x'),
    CASE i % 5 WHEN 0 THEN NULL WHEN 1 THEN 1.5 WHEN 2 THEN 'text' ELSE -(1 << (i % 63)) END, i % 2 FROM n;
  DELETE FROM t WHERE rowid % 11 = 0;
  ALTER TABLE t ADD COLUMN d INTEGER;
  INSERT INTO t VALUES (1, '', 2, 3, 4);
  CREATE TABLE keyed (a INTEGER PRIMARY KEY, b REAL, c INTEGER); INSERT INTO keyed VALUES (5, 2, 3);
  ALTER TABLE keyed ADD COLUMN d INTEGER DEFAULT 9;
)sql";

std::string MixedDatabase(int page_bytes) {
  const TemporaryFolder folder;
  {
    Sqlite database = Sqlite::Open(folder.path() / "db", {"test", 0, std::span(&kMixedRows, 1)});
    database.Execute("PRAGMA journal_mode = DELETE");
    database.Execute(fmt::format("PRAGMA page_size = {}", page_bytes));
    database.Execute("VACUUM");
  }
  return ReadFile(folder.path() / "db");
}

IntegerRows Scanned(const Path& path, std::string_view table, RowIds rows = {}) {
  IntegerRows values;
  Sqlite::OpenForReading(path).ScanIntegers(
      table, {"d", "absent", "b", "a", "c"}, rows,
      [&](Integers row) { values.emplace_back(row.begin(), row.end()); });
  return values;
}

IntegerRows Selected(const Path& path, std::string_view table, RowIds ids) {
  Sqlite database = Sqlite::OpenForReading(path);
  Rows rows = database.Query(
      fmt::format("SELECT d, NULL, b, a, c FROM {} WHERE rowid BETWEEN ? AND ?", table), ids.first,
      ids.last);
  IntegerRows values;
  while (rows.Next()) {
    values.emplace_back();
    for (int column = 0; column < 5; ++column)
      values.back().push_back(rows.OptionalInteger(column));
  }
  return values;
}

TEST(PageScan, GivesWhatSqliteGives) {
  for (const int page_bytes : {512, 4096, 65536}) {
    const test::TemporaryFile file(MixedDatabase(page_bytes));
    EXPECT_GT(Scanned(file.path(), "t").size(), 1300);
    for (const RowIds rows :
         {RowIds{}, RowIds{-900, -900}, RowIds{-5, 3000}, RowIds{3001, INT64_MAX}, RowIds{1, 2}}) {
      EXPECT_EQ(Scanned(file.path(), "t", rows), Selected(file.path(), "t", rows)) << page_bytes;
      EXPECT_EQ(Scanned(file.path(), "keyed", rows), Selected(file.path(), "keyed", rows));
    }
  }
}

// Under the sanitizers this is a small fuzzer.
TEST(PageScan, DamagedPagesAreReadOrRefused) {
  SeededRandom random(1);
  const std::string whole = MixedDatabase(512);
  int refused = 0;
  for (int round = 0; round < 40; ++round) {
    std::string content = whole;
    for (int edit = 0; edit < 5 * round; ++edit)
      content[(512 * (1 + (random.Draw64() % ((content.size() / 512) - 1)))) +
              (random.Draw64() % 16)] = static_cast<char>(random.Draw64());
    const test::TemporaryFile file(content);
    if (test::ErrorOf([&] { Scanned(file.path(), "t"); }) != "no error") ++refused;
  }
  EXPECT_GT(refused, 10);
  EXPECT_LT(refused, 40);
}

}  // namespace
}  // namespace penrose::db
