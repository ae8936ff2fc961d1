# penrose_room(NAME SOURCES file... [USES room...] [PUBLIC lib...] [PRIVATE lib...] [TESTS file...])
#
# Declares a directory of src/ as the static library penrose_NAME, and its tests as NAME_test.
function(penrose_room name)
  cmake_parse_arguments(ROOM "" "" "SOURCES;USES;PUBLIC;PRIVATE;TESTS" ${ARGN})
  list(TRANSFORM ROOM_USES PREPEND penrose_)
  add_library(penrose_${name} STATIC ${ROOM_SOURCES})
  target_include_directories(penrose_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(penrose_${name} PUBLIC ${ROOM_USES} ${ROOM_PUBLIC} PRIVATE ${ROOM_PRIVATE})

  if(PENROSE_TESTS AND ROOM_TESTS)
    add_executable(${name}_test ${ROOM_TESTS})
    target_link_libraries(${name}_test PRIVATE penrose_${name} test_support)
    set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    add_dependencies(unit_tests ${name}_test)
    add_test(NAME ${name} COMMAND ${name}_test)
    set_tests_properties(${name} PROPERTIES LABELS unit ENVIRONMENT "RC_PARAMS=seed=1")
  endif()
endfunction()

# penrose_embed(TARGET NAMESPACE FUNCTION FILE)
#
# Compiles the text of FILE into TARGET as `std::string_view NAMESPACE::FUNCTION()`.
function(penrose_embed target namespace function file)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} content)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/embedded_${function}.cc)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/embedded.cc.in ${source} @ONLY)
  target_sources(${target} PRIVATE ${source})
  set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)
endfunction()
