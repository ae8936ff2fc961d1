penrose_room(dashboard
  USES base collector crypto net present privacy profile)

set(web ${PROJECT_SOURCE_DIR}/web/dashboard)
set(scripts figures.js tables.js charts.js state.js hours_view.js classes_view.js bounds_view.js
            compare_view.js speedup_view.js histograms_view.js frame.js main.js)
list(TRANSFORM scripts PREPEND ${web}/)
penrose_embed(penrose_dashboard penrose::dashboard DashboardBody ${web}/body.html)
penrose_embed(penrose_dashboard penrose::dashboard DashboardStyle ${web}/style.css)
penrose_embed(penrose_dashboard penrose::dashboard DashboardScript ${scripts})
