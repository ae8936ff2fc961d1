#pragma once

#include <deque>
#include <string>
#include <unordered_map>

namespace penrose::trace {

// Numbers distinct names from 0, in the order of their first appearance.
class NameTable {
 public:
  NameTable() = default;
  NameTable(const NameTable&) = delete;
  NameTable& operator=(const NameTable&) = delete;

  size_t Intern(std::string_view name) {
    const auto found = ids_.find(name);
    if (found != ids_.end()) return found->second;
    const size_t id = names_.size();
    ids_.emplace(names_.emplace_back(name), id);
    return id;
  }

  void Clear() {
    ids_.clear();
    names_.clear();
  }

  const std::string& operator[](size_t id) const { return names_[id]; }
  size_t size() const { return names_.size(); }

 private:
  // A deque never moves its elements, so the keys stay valid.
  std::deque<std::string> names_;
  std::unordered_map<std::string_view, size_t> ids_;
};

}  // namespace penrose::trace
