penrose_room(simulation
  USES agent aggregator base collector crypto deployment helper importers issuer live ohttp present privacy profile protocol relay
  TESTS_USE decisions)
penrose_embed_page(penrose_simulation penrose::simulation Simulation fleet/simulation)
