penrose_room(html
  SOURCES page.cc
  USES base crypto
  TESTS page_test.cc)
penrose_embed(penrose_html penrose::html ChartLibrary ${CHART_JS})
