#pragma once

#include "common/db/sqlite.h"

namespace penrose::db {

// Reads a table's integers straight from its pages (sqlite.org/fileformat2.html), which for wide
// tables is several times faster than SQLite's virtual machine. For Sqlite::ScanIntegers(),
// which decides when that is safe.
struct PageScan {
  // The file has no write-ahead log.
  Path path;
  // Of a table with row ids.
  int64_t root_page = 0;
  // For each value wanted, its position in the table's records; empty for NULL.
  std::vector<std::optional<size_t>> columns;
  RowIds rows;
};

// Fails with a DatabaseError at a damaged page.
void ScanPages(const PageScan& scan, const std::function<void(Integers)>& visit);

}  // namespace penrose::db
