penrose_room(profile
  USES base crypto kernels model timeline
  TESTS_USE importers)
