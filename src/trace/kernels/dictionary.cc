#include "trace/kernels/dictionary.h"

#include <vector>

namespace penrose::trace {

std::span<const Family> Families() {
  static const std::vector<Family> families = [] {
    std::vector<Family> all;
    for (const std::string_view name : kKernelClassNames) {
      all.push_back({"other/" + std::string(name), static_cast<uint16_t>(all.size()), 0,
                     static_cast<KernelClass>(all.size()), std::string(name)});
    }
    return all;
  }();
  return families;
}

std::span<const std::string> Libraries() {
  static const std::vector<std::string> libraries = {"other"};
  return libraries;
}

std::string_view DictionaryText() { return ""; }

KernelKind LookUp(const KernelName& name) {
  return {&Families()[static_cast<size_t>(Classify(name))], FindPrecision(name)};
}

}  // namespace penrose::trace
