#include "trace/kernels/dictionary.h"

#include <algorithm>

#include "common/base/error.h"
#include "trace/kernels/dictionary_file.h"
#include "trace/kernels/tile.h"

namespace penrose::trace {
namespace {

const DictionaryFile& Dictionary() {
  static const DictionaryFile file =
      About("families.toml", [] { return ParseDictionary(DictionaryText()); });
  return file;
}

template <typename Entry>
const Entry* FirstMatch(const std::vector<Entry>& entries, NameWords& words) {
  for (const Entry& entry : entries) {
    for (const NameRule& rule : entry.rules) {
      if (rule.Matches(words)) return &entry;
    }
  }
  return nullptr;
}

const Family& FamilyOf(const KernelName& name, NameWords& words) {
  const DictionaryFile& file = Dictionary();
  const auto* entry = FirstMatch(file.family_entries, words);
  if (entry == nullptr) {
    const size_t outside = file.families.size() - kKernelClassNames.size();
    return file.families[outside + static_cast<size_t>(Classify(name))];
  }
  if (entry->tiles.empty()) return file.families[entry->first_family];
  const auto tile = std::ranges::find(entry->tiles, FindTile(words.WithArguments().text()));
  return file.families[entry->first_family + static_cast<size_t>(tile - entry->tiles.begin())];
}

}  // namespace

std::span<const Family> Families() { return Dictionary().families; }

std::span<const std::string> Libraries() { return Dictionary().libraries; }

const Family& FindFamily(const KernelName& name) {
  NameWords words(name);
  return FamilyOf(name, words);
}

KernelKind LookUp(const KernelName& name) {
  NameWords words(name);
  const Family& family = FamilyOf(name, words);
  const Precision named = FindPrecision(name);
  const bool is_product =
      family.kernel_class == KernelClass::kGemm || family.kernel_class == KernelClass::kAttention;
  if (is_product || named == Precision::kMixed) {
    if (const auto* entry = FirstMatch(Dictionary().precision_entries, words))
      return {&family, entry->precision, entry->is_mixed};
  }
  return {&family, named, named == Precision::kMixed};
}

}  // namespace penrose::trace
