penrose_room(db
  SOURCES sqlite.cc
  USES base
  PRIVATE SQLite::SQLite3
  TESTS sqlite_test.cc)
