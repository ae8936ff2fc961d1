# NVIDIA's headers are optional. They give the targets cupti_headers, for PM sampling, and
# nvml_headers; the tests' stand-in libraries need both. ./dev fetches them into build/nvidia.
file(GLOB fetched ${PROJECT_SOURCE_DIR}/build/nvidia/*/targets/*/include)
set(toolkit /usr/local/cuda)
if(DEFINED ENV{CUDA_HOME})
  set(toolkit $ENV{CUDA_HOME})
endif()

function(penrose_find_headers target)
  set(folders "")
  foreach(header ${ARGN})
    unset(folder)
    find_path(folder ${header} NO_CACHE HINTS ${fetched} ${toolkit}/include ${toolkit}/extras/CUPTI/include)
    if(NOT folder)
      return()
    endif()
    list(APPEND folders ${folder})
  endforeach()
  add_library(${target} INTERFACE)
  target_include_directories(${target} SYSTEM INTERFACE ${folders})
endfunction()

penrose_find_headers(cupti_headers cupti_pmsampling.h cuda.h crt/host_defines.h)
penrose_find_headers(nvml_headers nvml.h)
