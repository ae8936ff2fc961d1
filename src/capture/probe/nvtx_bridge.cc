// NVTX loads the library that $NVTX_INJECTION64_PATH names, before anyone knows which CUPTI the
// program will use. This one stands there, and hands over to the copy that the probe will find.
#include <dlfcn.h>

#include "capture/probe/cupti_search.h"

extern "C" [[gnu::visibility("default")]] int InitializeInjectionNvtx2(void* get_export_table) {
  void* cupti = penrose::probe::OpenCupti();
  void* entry = cupti != nullptr ? dlsym(cupti, "InitializeInjectionNvtx2") : nullptr;
  return entry != nullptr ? reinterpret_cast<int (*)(void*)>(entry)(get_export_table) : 0;
}
