# PM sampling has too many structures to declare by hand, so this alone needs CUPTI's headers.
if(TARGET cupti_headers)
  add_executable(penrose-pm-sampler configuration.cc cupti_calls.cc main.cc ../probe/cupti_search.cc)
  target_include_directories(penrose-pm-sampler PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(penrose-pm-sampler PRIVATE cupti_headers ${CMAKE_DL_LIBS})
  set_target_properties(penrose-pm-sampler PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PENROSE_HELPER_DIR})
  add_dependencies(penrose penrose-pm-sampler)
endif()
