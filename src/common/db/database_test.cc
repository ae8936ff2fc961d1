#include "common/db/connect.h"
#include "support/postgres.h"

namespace penrose::db {
namespace {

// The same statements must give the same answers on both kinds of database.
class DatabaseTest : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    static constexpr std::string_view kTables =
        "CREATE TABLE owner (id BYTEA); CREATE TABLE t (n BIGINT UNIQUE, note TEXT, raw BYTEA)";
    const std::span migrations(&kTables, 1);
    database = Connect(GetParam() == "postgres" ? test::Postgres::Shared().NewSchema()
                                                : Location(folder.path() / "db"),
                       {{"test", 3, migrations}, migrations});
  }

  TemporaryFolder folder;
  std::unique_ptr<Database> database;
};

INSTANTIATE_TEST_SUITE_P(, DatabaseTest, testing::Values("sqlite", "postgres"),
                         [](const auto& each) { return each.param; });

TEST_P(DatabaseTest, ValuesComeBackAsTheyWent) {
  constexpr std::string_view kInsert = "INSERT INTO t VALUES (?1, ?2, ?3)";
  EXPECT_EQ(database->Execute(kInsert, INT64_MIN, "it's ?1", Bytes{0, 255}), 1);
  database->Execute(kInsert, 1, std::string(), Bytes());
  database->Execute(kInsert, 2, std::monostate(), std::monostate());
  Rows rows = database->Query("SELECT n, note, raw FROM t ORDER BY n");
  ASSERT_TRUE(rows.Next());
  EXPECT_EQ(rows.Integer(0), INT64_MIN);
  EXPECT_EQ(rows.Text(1), "it's ?1");
  EXPECT_EQ(ToHex(rows.Blob(2)), "00ff");
  EXPECT_ERROR(rows.Integer(1), "wrong type");
  ASSERT_TRUE(rows.Next());
  EXPECT_FALSE(rows.IsNull(1) || rows.IsNull(2));
  ASSERT_TRUE(rows.Next());
  EXPECT_TRUE(rows.IsNull(1) && rows.IsNull(2) && rows.Blob(2).empty());
  EXPECT_FALSE(rows.Next());
}

TEST_P(DatabaseTest, AQueryCanRunWhileTheSameOneIsOpen) {
  std::vector<size_t> inserted;
  EXPECT_EQ(database->RunEach("INSERT INTO t (n) VALUES (?1) ON CONFLICT DO NOTHING RETURNING n",
                              std::vector<Values>{{1}, {1}, {2}, {3}},
                              [&](size_t set, const Rows&) { inserted.push_back(set); }),
            3);
  EXPECT_THAT(inserted, testing::ElementsAre(0, 2, 3));
  constexpr std::string_view kAfter = "SELECT n FROM t WHERE n > ?1 ORDER BY n";
  std::vector<int64_t> successors;
  for (Rows rows = database->Query(kAfter, 0); rows.Next();)
    successors.push_back(database->QueryInteger(kAfter, rows.Integer(0)).value_or(-1));
  EXPECT_THAT(successors, testing::ElementsAre(2, 3, -1));
}

TEST_P(DatabaseTest, ATransactionRollsBackUnlessCommitted) {
  const auto insert = [&](std::initializer_list<int64_t> numbers) {
    Transaction transaction(*database);
    for (const int64_t n : numbers) database->Execute("INSERT INTO t (n) VALUES (?1)", n);
    transaction.Commit();
  };
  EXPECT_THROW(insert({1, 2, 2}), DatabaseError);
  insert({2});
  EXPECT_EQ(database->QueryInteger("SELECT count(*) FROM t"), 1);
}

TEST_P(DatabaseTest, TheFirstOwnerKeepsIt) {
  EXPECT_TRUE(BindToOwner(*database, Bytes{1}));
  EXPECT_FALSE(BindToOwner(*database, Bytes{2}));
  EXPECT_TRUE(BindToOwner(*database, Bytes{1}));
}

}  // namespace
}  // namespace penrose::db
