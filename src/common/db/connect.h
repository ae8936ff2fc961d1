#pragma once

#include "common/db/database.h"

// For a role that keeps its state in SQLite or in PostgreSQL. A program that calls this needs
// libpq.
namespace penrose::db {

// A file's path, or PostgreSQL's URL.
class Location {
 public:
  Location() = default;
  explicit Location(std::string text) : text_(std::move(text)) {}

  bool is_url() const;
  // It may hold a password.
  const std::string& text() const { return text_; }
  // Safe to print.
  std::string Name() const { return is_url() ? "the PostgreSQL database" : text_; }

 private:
  std::string text_;
};

// The same tables in both dialects. One of them is `owner`, as for BindToOwner().
struct Schemas {
  Schema sqlite;
  std::span<const std::string_view> postgres_migrations;
  // If false, PostgreSQL must have the last version already.
  bool may_migrate = true;
};

// Creates the tables or migrates them. Fails, changing nothing, on another program's or a later
// version's. A connection that is lost is made again, except within a transaction.
std::unique_ptr<Database> Connect(const Location& location, const Schemas& schemas);

}  // namespace penrose::db
