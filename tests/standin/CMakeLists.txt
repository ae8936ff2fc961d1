# Builds the stand-ins that a profiled process holds into FOLDER, with OPTIONS.
function(penrose_standins suffix folder)
  add_library(standin_driver${suffix} SHARED driver.cc)
  add_library(standin_cupti${suffix} SHARED cupti.cc cupti_records.cc cupti_rules.cc cupti_sampling.cc)
  add_executable(standin_host${suffix} host.cc)
  set_target_properties(standin_driver${suffix} PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
  set_target_properties(standin_cupti${suffix} PROPERTIES OUTPUT_NAME cupti SOVERSION 13)
  set_target_properties(standin_host${suffix} PROPERTIES OUTPUT_NAME standin_host)
  target_link_libraries(standin_driver${suffix} PUBLIC cupti_headers Threads::Threads ${CMAKE_DL_LIBS})
  target_compile_options(standin_driver${suffix} PUBLIC ${ARGN})
  target_link_options(standin_driver${suffix} PUBLIC ${ARGN})
  target_link_libraries(standin_cupti${suffix} PRIVATE standin_driver${suffix})
  target_link_libraries(standin_host${suffix} PRIVATE standin_driver${suffix})
  set_target_properties(standin_driver${suffix} standin_cupti${suffix} standin_host${suffix} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${folder} RUNTIME_OUTPUT_DIRECTORY ${folder})
endfunction()

set(folder ${PROJECT_BINARY_DIR}/standin)
penrose_standins("" ${folder})

add_library(standin_nvml SHARED nvml.cc)
target_link_libraries(standin_nvml PRIVATE nvml_headers)
set_target_properties(standin_nvml PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${folder})

add_library(abi_check OBJECT abi_check.cc)
target_include_directories(abi_check PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(abi_check PRIVATE cupti_headers nvml_headers)

add_executable(make_replay make_replay.cc)
target_link_libraries(make_replay PRIVATE penrose_importers)
set_target_properties(make_replay PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${folder})

# The probe and all around it again, under ThreadSanitizer.
if(CMAKE_BUILD_TYPE STREQUAL Release)
  set(options -fsanitize=thread -O1 -g1)
  penrose_standins(_tsan ${folder}/tsan ${options})
  penrose_injected(probe_tsan ${folder}/tsan ${PENROSE_PROBE_SOURCES})
  target_compile_options(probe_tsan PRIVATE ${options})
  target_link_options(probe_tsan PRIVATE ${options})
  set_target_properties(probe_tsan PROPERTIES OUTPUT_NAME penrose_probe)
endif()
