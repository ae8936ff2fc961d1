penrose_room(tokens
  USES base client metrics protocol)
