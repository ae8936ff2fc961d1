penrose_room(html
  SOURCES page.cc
  USES base crypto
  TESTS page_test.cc)
penrose_embed(penrose_html penrose::html ChartLibrary ${CHART_JS})
penrose_embed(penrose_html penrose::html PageStyle ${PROJECT_SOURCE_DIR}/web/page.css)
penrose_embed(penrose_html penrose::html CommonScript ${PROJECT_SOURCE_DIR}/web/common.js)
