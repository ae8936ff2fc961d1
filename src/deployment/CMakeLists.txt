penrose_room(deployment
  SOURCES deployment.cc
  USES base collector crypto net ohttp protocol)
