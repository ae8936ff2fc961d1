penrose_room(importers
  USES base db model
  PRIVATE Boost::headers simdjson::simdjson ZLIB::ZLIB)
