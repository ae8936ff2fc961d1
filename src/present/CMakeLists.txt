penrose_room(present
  USES base crypto)
penrose_embed(penrose_present penrose::present ChartLibrary ${CHART_JS})
penrose_embed(penrose_present penrose::present PageStyle ${PROJECT_SOURCE_DIR}/web/common/page.css)
penrose_embed_page(penrose_present penrose::present Summary summary)
# The agent's program writes no page, and should not take in their scripts.
set_source_files_properties(summary_page.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
