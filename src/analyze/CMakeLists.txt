penrose_room(analyze
  USES base importers kernels present
  PRIVATE Boost::headers cereal::cereal)
penrose_embed_page(penrose_analyze penrose::analyze Page analyze)
