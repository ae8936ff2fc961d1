penrose_room(issuer
  USES base crypto db net present protocol serving)
