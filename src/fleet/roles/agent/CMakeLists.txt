penrose_room(agent
  USES base client crypto db importers live ohttp privacy profile protocol schemes tokens)
