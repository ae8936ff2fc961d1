penrose_room(model
  USES base)
