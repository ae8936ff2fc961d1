penrose_room(collector
  SOURCES aggregator_client.cc decryption.cc options.cc results.cc store.cc
  USES base crypto db net profile protocol
  TESTS collector_test.cc)
