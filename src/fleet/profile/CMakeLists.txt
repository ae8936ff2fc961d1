penrose_room(profile
  USES base crypto kernels model
  TESTS_USE importers)
