penrose_room(tee
  USES base crypto importers kernels present timeline
  PRIVATE Boost::headers)
penrose_embed_page(penrose_tee penrose::tee Ddp tee/ddp)
penrose_embed(penrose_tee penrose::tee H100Preset ${PROJECT_SOURCE_DIR}/presets/h100.json)
penrose_embed(penrose_tee penrose::tee H200Preset ${PROJECT_SOURCE_DIR}/presets/h200.json)
penrose_embed(penrose_tee penrose::tee B300Preset ${PROJECT_SOURCE_DIR}/presets/b300.json)
penrose_embed(penrose_tee penrose::tee PaperPreset ${PROJECT_SOURCE_DIR}/presets/paper.json)
