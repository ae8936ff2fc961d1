# penrose_room(NAME [USES room...] [PUBLIC lib...] [PRIVATE lib...] [TESTS_USE room...]
#              [SOURCES file... [TESTS file...]])
#
# Declares a directory of src/ as the static library penrose_NAME, and its *_test.cc files as the
# test NAME. SOURCES and TESTS are for a directory that holds more than one library.
function(penrose_room name)
  cmake_parse_arguments(ROOM "" "" "SOURCES;USES;PUBLIC;PRIVATE;TESTS;TESTS_USE" ${ARGN})
  if(NOT ROOM_SOURCES)
    file(GLOB_RECURSE ROOM_SOURCES CONFIGURE_DEPENDS *.cc)
    set(ROOM_TESTS ${ROOM_SOURCES})
    list(FILTER ROOM_TESTS INCLUDE REGEX "_test\\.cc$")
    list(FILTER ROOM_SOURCES EXCLUDE REGEX "_test\\.cc$")
  endif()
  list(TRANSFORM ROOM_TESTS_USE PREPEND penrose_)
  list(TRANSFORM ROOM_USES PREPEND penrose_)
  add_library(penrose_${name} STATIC ${ROOM_SOURCES})
  target_include_directories(penrose_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(penrose_${name} PUBLIC ${ROOM_USES} ${ROOM_PUBLIC} PRIVATE ${ROOM_PRIVATE})

  if(PENROSE_TESTS AND ROOM_TESTS)
    add_executable(${name}_test ${ROOM_TESTS})
    target_link_libraries(${name}_test PRIVATE penrose_${name} ${ROOM_TESTS_USE} test_support)
    set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    add_dependencies(unit_tests ${name}_test)
    add_test(NAME ${name} COMMAND ${name}_test)
    set_tests_properties(${name} PROPERTIES LABELS unit ENVIRONMENT "RC_PARAMS=seed=1")
  endif()
endfunction()

# penrose_embed(TARGET NAMESPACE FUNCTION FILE...)
#
# Compiles the files, end to end, into TARGET as `std::string_view NAMESPACE::FUNCTION()`.
function(penrose_embed target namespace function)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  set(content "")
  foreach(file ${ARGN})
    file(READ ${file} text)
    string(APPEND content "${text}")
  endforeach()
  set(source ${CMAKE_CURRENT_BINARY_DIR}/embedded_${function}.cc)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/embedded.cc.in ${source} @ONLY)
  target_sources(${target} PRIVATE ${source})
  set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)
endfunction()
