#include "capture/sampler/cupti_calls.h"

#include <dlfcn.h>

#include <string>

#include "capture/probe/cupti_search.h"

namespace penrose::sampler {

void* FindInCupti(const char* name) {
  static void* const library = probe::OpenCupti();
  if (library == nullptr) throw Failure("no CUPTI library was found; set $PENROSE_CUPTI");
  void* function = dlsym(library, name);
  if (function == nullptr) throw Failure("it needs CUPTI 12.6 or later");
  return function;
}

void Check(CUptiResult result, const char* name) {
  if (result == CUPTI_SUCCESS) return;
  if (result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES) {
    throw Failure(
        "it needs root, CAP_SYS_ADMIN, or the driver option NVreg_RestrictProfilingToAdminUsers=0");
  }
  if (result == CUPTI_ERROR_HARDWARE_BUSY)
    throw Failure("another program, such as DCGM or Nsight, holds the counters");
  throw Failure(std::string(name) + " gave CUPTI error " + std::to_string(result));
}

}  // namespace penrose::sampler
