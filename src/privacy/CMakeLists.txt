penrose_room(privacy
  SOURCES cohorts.cc threshold.cc
  USES profile protocol
  TESTS privacy_test.cc)
