#pragma once

#include "common/db/connection.h"

// For Connect().
namespace penrose::db {

std::unique_ptr<Connection> ConnectToSqlite(const Path& path, const Schema& schema,
                                            const Clock& clock);
std::unique_ptr<Connection> ConnectToPostgres(const std::string& url, const Schema& schema,
                                              bool may_migrate);

}  // namespace penrose::db
