penrose_room(agent
  SOURCES recording.cc reporter.cc
  USES base crypto net ohttp profile protocol trace
  TESTS reporter_test.cc)
