add_executable(penrose
  aggregator.cc catalog.cc collector.cc command.cc demo.cc export.cc identify.cc init.cc inspect.cc
  main.cc output.cc preview.cc progress.cc relay.cc results_table.cc serving.cc submit.cc
  task_options.cc traces.cc)
target_link_libraries(penrose PRIVATE penrose_dashboard penrose_simulation CLI11::CLI11)
target_compile_definitions(penrose PRIVATE PENROSE_VERSION="${PROJECT_VERSION}")
