penrose_room(dashboard
  SOURCES export.cc report_page.cc results_csv.cc results_json.cc site.cc
  USES base collector crypto html net profile
  TESTS dashboard_test.cc)
penrose_embed(penrose_dashboard penrose::dashboard ReportBody ${PROJECT_SOURCE_DIR}/web/report.html)
penrose_embed(penrose_dashboard penrose::dashboard ReportScript ${PROJECT_SOURCE_DIR}/web/report.js)
