penrose_room(simulation
  USES agent aggregator base collector crypto deployment importers issuer live ohttp present privacy profile protocol relay)
penrose_embed(penrose_simulation penrose::simulation SimulationBody ${PROJECT_SOURCE_DIR}/web/simulation.html)
penrose_embed(penrose_simulation penrose::simulation SimulationScript ${PROJECT_SOURCE_DIR}/web/simulation.js)
