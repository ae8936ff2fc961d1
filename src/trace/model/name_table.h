#pragma once

#include <array>
#include <cstdint>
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
    // Names are long, and sources tend to give one from the same place again. Comparing with what
    // was there last time is several times faster than hashing.
    const uint64_t place = reinterpret_cast<uintptr_t>(name.data()) + name.size();
    uint32_t& guess = guesses_[(place * 0x9E3779B97F4A7C15) >> 54];
    if (guess < names_.size() && names_[guess] == name) return guess;
    const size_t id = FindOrAdd(name);
    guess = static_cast<uint32_t>(id);
    return id;
  }

  void Clear() {
    ids_.clear();
    names_.clear();
  }

  const std::string& operator[](size_t id) const { return names_[id]; }
  size_t size() const { return names_.size(); }

 private:
  size_t FindOrAdd(std::string_view name) {
    const auto found = ids_.find(name);
    if (found != ids_.end()) return found->second;
    const size_t id = names_.size();
    ids_.emplace(names_.emplace_back(name), id);
    return id;
  }

  // A deque never moves its elements, so the keys stay valid.
  std::deque<std::string> names_;
  std::unordered_map<std::string_view, size_t> ids_;
  std::array<uint32_t, 1024> guesses_{};
};

}  // namespace penrose::trace
