penrose_room(ohttp
  USES base crypto)
