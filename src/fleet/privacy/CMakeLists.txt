penrose_room(privacy
  USES base present profile protocol)
