#pragma once

#include <vector>

#include "trace/kernels/dictionary.h"
#include "trace/kernels/name_rule.h"

namespace penrose::trace {

// What families.toml says, with the families outside the dictionary added.
struct DictionaryFile {
  struct FamilyEntry {
    std::vector<NameRule> rules;
    // The family of each tile, from `first_family` on, and then that of all other kernels.
    std::vector<std::string> tiles;
    size_t first_family = 0;
  };
  struct PrecisionEntry {
    std::vector<NameRule> rules;
    Precision precision = Precision::kUnknown;
    bool is_mixed = false;
  };

  std::vector<Family> families;
  std::vector<std::string> libraries;
  std::vector<FamilyEntry> family_entries;
  std::vector<PrecisionEntry> precision_entries;
};

// Fails, with the line and the cause, if `text` is malformed.
DictionaryFile ParseDictionary(std::string_view text);

}  // namespace penrose::trace
