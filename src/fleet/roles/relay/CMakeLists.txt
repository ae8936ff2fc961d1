penrose_room(relay
  USES base net ohttp protocol)
