penrose_room(protocol
  SOURCES application.cc directory.cc release.cc report.cc task.cc token.cc
  USES base crypto ohttp profile
  TESTS protocol_test.cc token_test.cc)
