penrose_room(schemes
  USES base crypto profile vdaf)
