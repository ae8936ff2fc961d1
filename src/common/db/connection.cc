#include "common/db/connection.h"

#include "common/db/backends.h"

namespace penrose::db {
namespace {

template <typename Type>
Type Expect(const Value& value) {
  const Type* found = std::get_if<Type>(&value);
  if (found == nullptr) Fail<DatabaseError>("the database holds a value of the wrong type");
  return *found;
}

}  // namespace

std::optional<int64_t> Row::OptionalInteger(int column) const {
  const Value value = At(column);
  if (std::holds_alternative<std::monostate>(value)) return std::nullopt;
  return Expect<int64_t>(value);
}

int64_t Row::Integer(int column) const { return Expect<int64_t>(At(column)); }

ByteView Row::Blob(int column) const { return Expect<ByteView>(At(column)); }

int64_t Connection::Execute(std::string_view sql, const Values& values) {
  return RunEach(sql, std::span(&values, 1), {});
}

void Connection::Query(std::string_view sql, const Values& values,
                       const std::function<void(const Row&)>& visit) {
  RunEach(sql, std::span(&values, 1), [&](size_t, const Row& row) { visit(row); });
}

std::optional<int64_t> Connection::QueryInteger(std::string_view sql, const Values& values) {
  std::optional<int64_t> found;
  Query(sql, values, [&](const Row& row) { found = row.OptionalInteger(0); });
  return found;
}

Work::Work(Connection& connection, Access access) : connection_(&connection) {
  try {
    connection.Begin(access);
  } catch (const Error&) {
    connection.RollBack();
    throw;
  }
}

Work::~Work() {
  if (connection_ != nullptr) connection_->RollBack();
}

void Work::Commit() {
  connection_->Commit();
  connection_ = nullptr;
}

bool Location::is_url() const {
  return text_.starts_with("postgresql://") || text_.starts_with("postgres://");
}

std::unique_ptr<Connection> Connect(const Location& location, const Schemas& schemas,
                                    const Clock& clock) {
  if (!location.is_url()) return ConnectToSqlite(location.text(), schemas.sqlite, clock);
  return ConnectToPostgres(
      location.text(),
      {schemas.sqlite.name, schemas.sqlite.application_id, schemas.postgres_migrations},
      schemas.may_migrate);
}

}  // namespace penrose::db
