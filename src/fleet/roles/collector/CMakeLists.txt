penrose_room(collector
  USES base crypto db net present privacy profile protocol schemes serving)
