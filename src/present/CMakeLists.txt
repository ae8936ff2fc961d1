penrose_room(present
  USES base crypto)
penrose_embed(penrose_present penrose::present ChartLibrary ${CHART_JS})
penrose_embed(penrose_present penrose::present PageStyle ${PROJECT_SOURCE_DIR}/web/common/page.css)
