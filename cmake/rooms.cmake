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

# penrose_embed(TARGET NAMESPACE FUNCTION FILE)
#
# Compiles the file's text into TARGET as `std::string_view NAMESPACE::FUNCTION()`.
function(penrose_embed target namespace function file)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/embedded_${function}.cc)
  set(script ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
  add_custom_command(OUTPUT ${source} DEPENDS ${file} ${script} VERBATIM
    COMMAND ${CMAKE_COMMAND} -Dnamespace=${namespace} -Dfunction=${function} -Dfile=${file}
            -Dsource=${source} -P ${script})
  target_sources(${target} PRIVATE ${source})
  # Apart from the room's other files, so that an edit to a page does not compile those again.
  set_source_files_properties(${source} PROPERTIES
    COMPILE_OPTIONS -Wno-overlength-strings SKIP_UNITY_BUILD_INCLUSION ON)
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
