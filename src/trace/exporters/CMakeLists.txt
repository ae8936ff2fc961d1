penrose_room(exporters
  USES base model
  PRIVATE ZLIB::ZLIB
  TESTS_USE importers)
