penrose_room(live
  USES base model
  PRIVATE ${CMAKE_DL_LIBS}
  TESTS_USE importers)
