add_executable(fault_sender sender.cc)
target_link_libraries(fault_sender PRIVATE penrose_agent)
add_library(full_disk MODULE full_disk.cc)
set_target_properties(fault_sender full_disk PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_test(NAME system.faults COMMAND node ${CMAKE_CURRENT_SOURCE_DIR}/faults.test.mjs)
add_test(NAME system.faults.broken COMMAND node ${CMAKE_CURRENT_SOURCE_DIR}/broken.test.mjs)
# Each keeps two cores busy.
set_tests_properties(system.faults system.faults.broken PROPERTIES LABELS system PROCESSORS 2
                     ENVIRONMENT PENROSE=$<TARGET_FILE:penrose>)
