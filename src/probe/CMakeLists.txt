# These are loaded into other people's programs: no C++ runtime, and one exported symbol each.
function(penrose_injected name output)
  add_library(${name} MODULE ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_options(${name} PRIVATE -fno-exceptions -fno-rtti -U_GLIBCXX_ASSERTIONS)
  target_link_options(${name} PRIVATE -static-libgcc
    LINKER:--version-script=${PROJECT_SOURCE_DIR}/src/probe/exports.map
    LINKER:--as-needed,--no-undefined,-z,nodelete,-z,now)
  target_link_libraries(${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  set_target_properties(${name} PROPERTIES CXX_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${output})
endfunction()

set(PENROSE_PROBE_SOURCES buffer_pool.cc cupti.cc cupti_search.cc environment.cc injection.cc
                          link.cc ring_writer.cc tracer.cc translator.cc)
penrose_injected(penrose_probe ${PENROSE_HELPER_DIR} ${PENROSE_PROBE_SOURCES})
penrose_injected(penrose_nvtx ${PENROSE_HELPER_DIR} cupti_search.cc nvtx_bridge.cc)

list(TRANSFORM PENROSE_PROBE_SOURCES PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set(PENROSE_PROBE_SOURCES ${PENROSE_PROBE_SOURCES} PARENT_SCOPE)
