penrose_room(db
  SOURCES page_scan.cc sqlite.cc
  USES base
  PRIVATE SQLite::SQLite3
  TESTS page_scan_test.cc sqlite_test.cc)

# Apart, so that only the programs with an aggregator need libpq.
penrose_room(connection
  SOURCES connection.cc postgres_connection.cc postgres_link.cc sqlite_connection.cc
  USES base db
  PRIVATE PkgConfig::PQ)
