penrose_room(dashboard
  USES base collector crypto decisions net present privacy profile)
penrose_embed_page(penrose_dashboard penrose::dashboard Dashboard fleet/dashboard)
penrose_embed(penrose_dashboard penrose::dashboard DashboardStyle ${PROJECT_SOURCE_DIR}/web/fleet/dashboard/style.css)
