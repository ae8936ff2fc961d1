add_executable(penrose
  agent.cc aggregator.cc catalog.cc collector.cc command.cc demo.cc doctor.cc enrolment.cc export.cc
  forecast.cc identify.cc inherit.cc init.cc inspect.cc issuer.cc live_output.cc main.cc output.cc
  preview.cc progress.cc relay.cc results_table.cc run.cc run_summary.cc serving.cc submit.cc
  task_options.cc traces.cc)
target_link_libraries(penrose PRIVATE penrose_dashboard penrose_simulation CLI11::CLI11)
target_compile_definitions(penrose PRIVATE PENROSE_VERSION="${PROJECT_VERSION}")
add_dependencies(penrose penrose_probe penrose_nvtx)

# `./dev gpu-check --pack` puts the libraries there. Unlike RUNPATH, RPATH also serves theirs.
target_link_options(penrose PRIVATE LINKER:--disable-new-dtags)
set_target_properties(penrose PROPERTIES BUILD_RPATH "$ORIGIN/../lib/packed")
install(TARGETS penrose DESTINATION bin)
install(TARGETS penrose_probe penrose_nvtx DESTINATION lib/penrose)
