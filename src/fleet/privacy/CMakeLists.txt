penrose_room(privacy
  USES base profile protocol)
