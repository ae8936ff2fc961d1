#include "capture/live/nvml_library.h"

#include <dlfcn.h>

#include "common/base/error.h"

namespace penrose::live {

NvmlLibrary::NvmlLibrary() : handle_(dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_NODELETE)) {
  if (handle_ == nullptr) {
    Fail(
        "cannot load libnvidia-ml.so.1; install NVIDIA's driver, or give this container the "
        "driver's \"utility\" capability");
  }
  if (const nvml::Result result = Call("nvmlInit_v2"); result != nvml::kSuccess)
    Fail("NVML does not start: {}; `nvidia-smi` should fail likewise", Describe(result));
}

void* NvmlLibrary::Find(const char* name) const { return dlsym(handle_, name); }

std::string NvmlLibrary::Describe(nvml::Result result) const {
  const auto describe = reinterpret_cast<const char* (*)(nvml::Result)>(Find("nvmlErrorString"));
  const char* text = describe != nullptr ? describe(result) : nullptr;
  return text != nullptr ? text : fmt::format("NVML error {}", result);
}

}  // namespace penrose::live
