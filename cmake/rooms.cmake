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
    penrose_unit_test(${name} SOURCES ${ROOM_TESTS} LINKS penrose_${name} ${ROOM_TESTS_USE})
  endif()
endfunction()

# penrose_unit_test(NAME SOURCES file... LINKS lib...)
#
# Declares the test NAME. It is the program NAME_test, or under PENROSE_JOIN_TESTS a part of the
# program joined_test.
function(penrose_unit_test name)
  cmake_parse_arguments(TEST "" "" "SOURCES;LINKS" ${ARGN})
  set(program ${name}_test)
  if(PENROSE_JOIN_TESTS)
    set(program joined_test)
  endif()
  if(NOT TARGET ${program})
    add_executable(${program})
    set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    add_dependencies(unit_tests ${program})
  endif()
  target_sources(${program} PRIVATE ${TEST_SOURCES})
  target_link_libraries(${program} PRIVATE ${TEST_LINKS} test_support)

  set(arguments "")
  if(PENROSE_JOIN_TESTS)
    target_link_libraries(joined_test PRIVATE joined_test_main)
    set_target_properties(joined_test PROPERTIES UNITY_BUILD_MODE GROUP)
    foreach(source ${TEST_SOURCES})
      cmake_path(ABSOLUTE_PATH source NORMALIZE)
      file(RELATIVE_PATH relative ${PROJECT_SOURCE_DIR} ${source})
      list(APPEND arguments ${relative})
      # Two halves of about one size, which can be compiled side by side.
      set(half local)
      if(relative MATCHES "^src/fleet/")
        set(half fleet)
      endif()
      set_source_files_properties(${source} TARGET_DIRECTORY joined_test PROPERTIES UNITY_GROUP ${half})
    endforeach()
  endif()
  add_test(NAME ${name} COMMAND ${program} ${arguments})
  set_tests_properties(${name} PROPERTIES LABELS unit ENVIRONMENT "RC_PARAMS=seed=1")
endfunction()

# penrose_embed(TARGET NAMESPACE FUNCTION FILE)
#
# Compiles the file's text into TARGET as `std::string_view NAMESPACE::FUNCTION()`.
function(penrose_embed target namespace function file)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/embedded_${function}.cc)
  set(script ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
  add_custom_command(OUTPUT ${source} DEPENDS ${file} ${script} VERBATIM
    COMMAND ${CMAKE_COMMAND} -Dnamespace=${namespace} -Dfunction=${function} -Dfile=${file}
            -Dsource=${source} -P ${script})
  # A target apart, so that the room's other files neither wait for it nor compile again with it.
  add_library(${target}_${function} OBJECT ${source})
  target_compile_options(${target}_${function} PRIVATE -Wno-overlength-strings)
  target_sources(${target} PRIVATE $<TARGET_OBJECTS:${target}_${function}>)
endfunction()

# penrose_embed_page(TARGET NAMESPACE NAME FOLDER)
#
# Embeds the page in web/FOLDER: body.html as NAMEBody(), and main.js, bundled with all that it
# imports, as NAMEScript().
function(penrose_embed_page target namespace name folder)
  set(web ${PROJECT_SOURCE_DIR}/web)
  set(bundle ${CMAKE_CURRENT_BINARY_DIR}/${name}.js)
  file(GLOB_RECURSE modules CONFIGURE_DEPENDS ${web}/common/*.js ${web}/${folder}/*.js)
  add_custom_command(OUTPUT ${bundle} DEPENDS ${modules} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} VERBATIM
    COMMAND ${ESBUILD} web/${folder}/main.js --bundle --format=iife --target=es2022 --charset=utf8
            --log-level=warning --outfile=${bundle})
  penrose_embed(${target} ${namespace} ${name}Body ${web}/${folder}/body.html)
  penrose_embed(${target} ${namespace} ${name}Script ${bundle})
endfunction()
