penrose_room(storage
  USES base db postgres protocol)
