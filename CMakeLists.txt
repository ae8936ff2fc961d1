cmake_minimum_required(VERSION 3.25)
project(penrose VERSION 0.2.0 LANGUAGES C CXX)

option(PENROSE_TESTS "Build the tests and benchmarks" OFF)
# Each program of tests costs about ten seconds of headers. Off suits work on one room.
option(PENROSE_JOIN_TESTS "Build all rooms' unit tests as one program" OFF)
option(PENROSE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(PENROSE_FUZZ "Build the libFuzzer targets; needs Clang" OFF)
option(PENROSE_LINT "Describe the sources to clang-tidy" OFF)
option(PENROSE_MPI "Build the program that analyses under mpirun, if MPI is installed" ON)
option(PENROSE_WERROR "Treat compiler warnings as errors" OFF)
# Library headers take most of the compiler's time. Off suits work on one file.
option(CMAKE_UNITY_BUILD "Compile several of a room's files as one" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG -D_FORTIFY_SOURCE=2")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# The program finds the probe and its other helpers at ../lib/penrose, built or installed.
set(PENROSE_HELPER_DIR ${PROJECT_BINARY_DIR}/lib/penrose)

# GCC 12 reports impossible overlaps inside std::string at -O2 (its bug 105329), hence -Wno-restrict.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>
                    -fstack-protector-strong -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
if(PENROSE_WERROR)
  add_compile_options(-Werror)
endif()
if(PENROSE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

if(PENROSE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_C_COMPILER_LAUNCHER ${CCACHE})
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

include(cmake/dependencies.cmake)
include(cmake/nvidia.cmake)
include(cmake/rooms.cmake)

if(PENROSE_TESTS)
  enable_testing()
  add_custom_target(unit_tests)
endif()
foreach(room
    common/base common/crypto common/net common/db present
    trace/model trace/kernels trace/importers trace/operators trace/exporters trace/timeline
    capture/probe capture/live capture/measure analyze tee
    fleet/profile fleet/ohttp fleet/vdaf fleet/schemes fleet/protocol fleet/privacy fleet/tokens
    fleet/storage fleet/serving fleet/roles/agent fleet/roles/issuer fleet/roles/relay
    fleet/roles/aggregator fleet/roles/helper fleet/roles/collector fleet/deployment fleet/decisions
    fleet/dashboard fleet/simulation
    cli cli/mpi capture/sampler)
  add_subdirectory(src/${room})
endforeach()
include(cmake/install.cmake)
include(cmake/package.cmake)
if(PENROSE_TESTS)
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
if(PENROSE_TESTS OR PENROSE_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
if(PENROSE_LINT)
  include(cmake/lint.cmake)
endif()
