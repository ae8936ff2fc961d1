#pragma once

#include <string>

#include "capture/live/nvml_abi.h"

namespace penrose::live {

// The driver's NVML, loaded at run time and started.
class NvmlLibrary {
 public:
  // Fails, saying what to do, if there is no driver.
  NvmlLibrary();
  NvmlLibrary(const NvmlLibrary&) = delete;
  NvmlLibrary& operator=(const NvmlLibrary&) = delete;
  ~NvmlLibrary() { Call("nvmlShutdown"); }

  // `arguments` must have the function's own types. An older driver may lack the function.
  template <typename... Arguments>
  nvml::Result Call(const char* name, Arguments... arguments) const {
    const auto function = reinterpret_cast<nvml::Result (*)(Arguments...)>(Find(name));
    return function != nullptr ? function(arguments...) : nvml::kFunctionNotFound;
  }

  std::string Describe(nvml::Result result) const;

 private:
  void* Find(const char* name) const;

  void* handle_;
};

}  // namespace penrose::live
