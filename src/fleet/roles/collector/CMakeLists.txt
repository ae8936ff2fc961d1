penrose_room(collector
  USES base crypto db net privacy profile protocol schemes)
