penrose_room(analyze
  USES base exporters importers kernels operators present timeline
  PRIVATE Boost::headers cereal::cereal)
penrose_embed_page(penrose_analyze penrose::analyze Page analyze)
penrose_embed(penrose_analyze penrose::analyze AnalysisStyle ${PROJECT_SOURCE_DIR}/web/analyze/style.css)
# The agent's program has `inspect`, and takes nothing else from this library.
set_source_files_properties(inspection.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
