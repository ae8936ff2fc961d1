# Library headers take most of clang-tidy's time, so it reads many rooms as one file. These targets
# only give it those files and their options, and are never built.
function(penrose_lint_group name)
  add_library(lint_${name} OBJECT EXCLUDE_FROM_ALL ${ARGN})
  target_compile_definitions(lint_${name} PRIVATE PENROSE_VERSION="" PENROSE_SOURCE_DIR=""
                                                  PENROSE_FUZZ_TARGET="ring")
  target_link_libraries(lint_${name} PRIVATE
    test_support penrose_simulation penrose_dashboard Boost::headers CLI11::CLI11 PkgConfig::NSS)
  foreach(room base client db net postgres importers)
    foreach(property INCLUDE_DIRECTORIES COMPILE_DEFINITIONS)
      set_property(TARGET lint_${name} APPEND PROPERTY ${property} $<TARGET_PROPERTY:penrose_${room},${property}>)
    endforeach()
  endforeach()
endfunction()

# Programs apart, which have a main() of their own, are read as their own targets have them.
file(GLOB_RECURSE product src/*.cc)
list(FILTER product EXCLUDE REGEX "/(probe|sampler|mpi)/|/cli/(agent_main|launcher)|_test\\.cc$")
set(lower ${product})
set(upper ${product})
set(lower_rooms "/src/(common|present|fleet/ohttp|fleet/profile|trace)/")
list(FILTER lower INCLUDE REGEX ${lower_rooms})
list(FILTER upper EXCLUDE REGEX "${lower_rooms}|/src/(analyze|tee)/")
set(analysis ${product})
list(FILTER analysis INCLUDE REGEX "/src/(analyze|tee)/")
file(GLOB_RECURSE tests src/*_test.cc tests/support/*.cc tests/fuzz/*.cc bench/*.cc)

list(FILTER tests EXCLUDE REGEX "/bench/(aggregator_load|sax_pass)")

penrose_lint_group(analysis ${analysis})
penrose_lint_group(lower ${lower})
penrose_lint_group(upper ${upper})
penrose_lint_group(tests ${tests})
