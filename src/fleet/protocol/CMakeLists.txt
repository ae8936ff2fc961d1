penrose_room(protocol
  USES base crypto ohttp profile schemes)
