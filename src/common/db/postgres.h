#pragma once

#include "common/db/database.h"

namespace penrose::db {

// Connect() for a URL.
std::unique_ptr<Database> ConnectToPostgres(const std::string& url, const Schema& schema,
                                            bool may_migrate);

}  // namespace penrose::db
