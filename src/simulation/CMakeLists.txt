penrose_room(simulation
  SOURCES demo.cc loopback_fleet.cc synthetic.cc
  USES agent aggregator collector deployment privacy profile relay
  TESTS demo_test.cc)
