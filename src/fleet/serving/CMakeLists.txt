penrose_room(serving
  USES base metrics protocol)
