penrose_room(deployment
  USES agent aggregator base collector crypto issuer net ohttp protocol schemes)
