penrose_room(db
  SOURCES damage.cc database.cc page_scan.cc read_only_vfs.cc sqlite.cc
  USES base
  PRIVATE SQLite::SQLite3
  TESTS database_test.cc page_scan_test.cc sqlite_test.cc
  TESTS_USE postgres)

# Apart, so that only the programs with an aggregator need libpq.
penrose_room(postgres
  SOURCES connect.cc postgres.cc postgres_client.cc
  USES base db
  PRIVATE PkgConfig::PQ)
