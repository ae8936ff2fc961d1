penrose_room(aggregator
  SOURCES aggregator.cc service.cc store.cc
  USES base crypto db net ohttp privacy profile protocol tokens
  TESTS aggregator_test.cc)
