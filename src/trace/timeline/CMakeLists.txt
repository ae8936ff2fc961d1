penrose_room(timeline
  USES base model
  PRIVATE Boost::headers)
