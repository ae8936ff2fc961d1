# Each source is in one of these, so that the three programs share what is compiled.
add_library(penrose_command_line STATIC command.cc complete.cc manual.cc output.cc)
target_link_libraries(penrose_command_line PUBLIC penrose_base penrose_present PRIVATE CLI11::CLI11)
target_compile_definitions(penrose_command_line PRIVATE PENROSE_VERSION="${PROJECT_VERSION}")

# What the program with MPI has too.
add_library(penrose_analysis_commands STATIC analysis_setup.cc analyze.cc diff.cc time_option.cc)
target_link_libraries(penrose_analysis_commands PUBLIC penrose_analyze penrose_command_line)

# What the agent's program has too.
add_library(penrose_agent_commands STATIC
  agent.cc doctor.cc inspect.cc preview.cc run.cc stop_signal.cc
  submit.cc task_options.cc traces.cc)
target_link_libraries(penrose_agent_commands PUBLIC penrose_agent penrose_analyze penrose_command_line penrose_exporters penrose_measure)
set_target_properties(penrose_agent_commands PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
add_dependencies(penrose_agent_commands penrose_probe penrose_nvtx)

# A program called penrose in FOLDER of the build, with its man page in the build's man/TARGET.
function(penrose_program target folder)
  add_executable(${target} ${ARGN})
  target_link_libraries(${target} PRIVATE penrose_agent_commands)
  target_link_options(${target} PRIVATE LINKER:--as-needed,-z,now)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME penrose RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  set(page ${PROJECT_BINARY_DIR}/man/${target}/penrose.1)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/man/${target})
  add_custom_command(TARGET ${target} POST_BUILD
    COMMAND $<TARGET_FILE:${target}> manual > ${page} COMMAND gzip -9nf ${page})
endfunction()

penrose_program(penrose bin
  aggregator.cc backup.cc catalog.cc changes.cc collector.cc convert.cc demo.cc enrolment.cc
  export.cc helper.cc identify.cc inherit.cc init.cc interruption.cc issuer.cc join.cc keygen.cc
  main.cc progress.cc reader.cc relay.cc results_options.cc serving.cc simulate.cc suite.cc tee.cc
  tee_calibrate.cc tee_compare.cc tee_ddp.cc tee_predict.cc training_options.cc whatif.cc)
target_link_libraries(penrose PRIVATE penrose_analysis_commands penrose_dashboard penrose_simulation penrose_tee)

penrose_program(penrose_agent_program agent EXCLUDE_FROM_ALL agent_main.cc)

add_executable(penrose_launcher EXCLUDE_FROM_ALL launcher.cc)
target_link_options(penrose_launcher PRIVATE -static -s)
set_target_properties(penrose_launcher PROPERTIES
  OUTPUT_NAME launcher RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/agent)
