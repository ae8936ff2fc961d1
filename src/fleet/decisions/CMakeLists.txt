penrose_room(decisions
  USES base collector kernels privacy profile
  TESTS_USE importers)
