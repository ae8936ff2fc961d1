penrose_room(deployment
  USES agent aggregator base collector crypto db helper issuer net ohttp protocol relay schemes)
