#pragma once

#include <algorithm>
#include <map>
#include <string>

namespace penrose::trace {

// What a source has said through EventSink::OnDevice().
class DeviceNames {
 public:
  void Add(int64_t device, std::string_view name) { names_[device] = name; }

  // Empty if unknown. ROCm numbers devices differently in its events and in its list, but a list
  // of one model leaves no doubt.
  std::string NameOf(int64_t device) const {
    if (const auto found = names_.find(device); found != names_.end()) return found->second;
    const auto differs = [&](const auto& entry) { return entry.second != names_.begin()->second; };
    return names_.empty() || std::ranges::any_of(names_, differs) ? "" : names_.begin()->second;
  }

 private:
  std::map<int64_t, std::string> names_;
};

}  // namespace penrose::trace
