penrose_room(analyze
  USES base importers kernels present
  PRIVATE Boost::headers cereal::cereal)
set(web ${PROJECT_SOURCE_DIR}/web)
penrose_embed(penrose_analyze penrose::analyze PageBody ${web}/analysis.html)
penrose_embed(penrose_analyze penrose::analyze PageScript ${web}/analysis.js)
penrose_embed(penrose_analyze penrose::analyze ChartsScript ${web}/analysis_charts.js)
