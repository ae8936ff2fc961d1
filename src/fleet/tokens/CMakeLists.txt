penrose_room(tokens
  USES base client protocol)
