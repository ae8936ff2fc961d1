penrose_room(db
  SOURCES page_scan.cc sqlite.cc
  USES base
  PRIVATE SQLite::SQLite3
  TESTS page_scan_test.cc sqlite_test.cc)
