penrose_room(deployment
  USES agent aggregator base collector crypto helper issuer net ohttp protocol schemes)
