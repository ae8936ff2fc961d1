#include "common/db/database.h"

namespace penrose::db {

int64_t Rows::Integer(int column) const {
  const std::optional<int64_t> value = OptionalInteger(column);
  if (!value) Fail<DatabaseError>("the database holds a value of the wrong type");
  return *value;
}

Value Rows::At(int column) const {
  if (const std::optional<int64_t> integer = OptionalInteger(column)) return *integer;
  return IsNull(column) ? Value() : Blob(column);
}

std::span<const std::string_view> Schema::After(int64_t version) const {
  if (version < 0 || version > std::ssize(migrations)) {
    Fail("the database has schema version {}; this program reads up to version {}", version,
         migrations.size());
  }
  return migrations.subspan(version);
}

Transaction::Transaction(Database& database, Access access) : database_(&database) {
  try {
    database.Begin(access);
  } catch (const Error&) {
    database.RollBack();
    throw;
  }
}

Transaction::~Transaction() {
  if (database_ != nullptr) database_->RollBack();
}

void Transaction::Commit() {
  database_->Commit();
  database_ = nullptr;
}

bool BindToOwner(Database& database, ByteView owner) {
  if (database.QueryInteger("SELECT count(*) FROM owner") == 0) {
    Transaction transaction(database);
    database.Execute("INSERT INTO owner SELECT ?1 WHERE NOT EXISTS (SELECT 1 FROM owner)", owner);
    transaction.Commit();
  }
  return database.QueryInteger("SELECT count(*) FROM owner WHERE id = ?1", owner) > 0;
}

}  // namespace penrose::db
