penrose_room(relay
  SOURCES relay.cc
  USES base net ohttp protocol
  TESTS relay_test.cc)
