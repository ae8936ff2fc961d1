#include "trace/kernels/dictionary_file.h"

#include <toml++/toml.h>

#include "common/base/error.h"
#include "common/base/text.h"

namespace penrose::trace {
namespace {

constexpr std::string_view kOutside = "other";
constexpr size_t kMaxLibraries = 32;
constexpr size_t kMaxFamilies = 1024;
constexpr std::array<std::string_view, 3> kNamingNames = {"portable", "tuned", "auxiliary"};

using OperationClasses = std::map<std::string, KernelClass, std::less<>>;

template <typename Enum>
Enum EnumNamed(std::span<const std::string_view> names, std::string_view name,
               std::string_view what) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) Fail("there is no {} \"{}\"", what, name);
  return static_cast<Enum>(found - names.begin());
}

void RequireKnownKeys(const toml::table& table, std::initializer_list<std::string_view> known) {
  for (const auto& [key, value] : table) {
    if (std::ranges::find(known, key.str()) == known.end()) Fail("unknown key \"{}\"", key.str());
  }
}

std::string TextAt(const toml::table& table, std::string_view key) {
  const auto* text = table[key].as_string();
  if (text == nullptr) Fail("\"{}\" must be text", key);
  return text->get();
}

std::vector<std::string> TextsAt(const toml::table& table, std::string_view key) {
  const auto* list = table[key].as_array();
  if (list == nullptr || !list->is_homogeneous(toml::node_type::string))
    Fail("\"{}\" must be a list of texts", key);
  std::vector<std::string> texts;
  for (const toml::node& item : *list) texts.push_back(item.as_string()->get());
  return texts;
}

const toml::table& TableAt(const toml::table& table, std::string_view key) {
  const auto* found = table[key].as_table();
  if (found == nullptr) Fail("the table [{}] is missing", key);
  return *found;
}

template <typename Read>
void ForEachEntry(const toml::table& table, std::string_view key, const Read& read) {
  const auto* entries = table[key].as_array();
  if (entries == nullptr || !entries->is_array_of_tables()) Fail("there is no [[{}]]", key);
  for (const toml::node& entry : *entries)
    About(fmt::format("line {}", entry.source().begin.line), [&] { read(*entry.as_table()); });
}

std::vector<NameRule> RulesOf(const toml::table& entry, const PatternLists& lists) {
  std::vector<NameRule> rules;
  for (const std::string& rule : TextsAt(entry, "match")) rules.emplace_back(rule, lists);
  return rules;
}

// Gives it its index and its library, which is the start of its name.
void AddFamily(Family family, DictionaryFile& file) {
  const size_t slash = family.name.find('/');
  if (slash == 0 || slash == kNowhere || slash + 1 == family.name.size())
    Fail("\"{}\" must be a library, a slash and a name", family.name);
  if (std::ranges::find(file.families, family.name, &Family::name) != file.families.end())
    Fail("\"{}\" is there twice", family.name);
  const std::string library = family.name.substr(0, slash);
  if (file.libraries.empty() || file.libraries.back() != library) {
    if (std::ranges::find(file.libraries, library) != file.libraries.end())
      Fail("\"{}\" is apart from its library's other families", family.name);
    file.libraries.push_back(library);
  }
  if (file.libraries.size() > kMaxLibraries) Fail("there are over {} libraries", kMaxLibraries);
  if (file.families.size() == kMaxFamilies) Fail("there are over {} families", kMaxFamilies);
  family.index = static_cast<uint16_t>(file.families.size());
  family.library = static_cast<uint8_t>(file.libraries.size() - 1);
  file.families.push_back(std::move(family));
}

void ReadFamily(const toml::table& entry, const OperationClasses& classes,
                const PatternLists& lists, DictionaryFile& file) {
  RequireKnownKeys(entry, {"name", "operation", "naming", "tiles", "match"});
  Family family{.name = TextAt(entry, "name"), .operation = TextAt(entry, "operation")};
  if (family.name.starts_with(kOutside)) Fail("no name may start with \"{}\"", kOutside);
  const auto kernel_class = classes.find(family.operation);
  if (kernel_class == classes.end()) Fail("there is no operation \"{}\"", family.operation);
  family.kernel_class = kernel_class->second;
  if (entry.contains("naming"))
    family.naming = EnumNamed<Naming>(kNamingNames, TextAt(entry, "naming"), "naming");

  std::vector<std::string> tiles;
  if (entry.contains("tiles")) tiles = TextsAt(entry, "tiles");
  file.family_entries.push_back({RulesOf(entry, lists), tiles, file.families.size()});
  for (const std::string& tile : tiles) {
    Family tiled = family;
    tiled.name += ' ' + tile;
    AddFamily(std::move(tiled), file);
  }
  AddFamily(std::move(family), file);
}

DictionaryFile::PrecisionEntry ReadPrecision(const toml::table& entry, const PatternLists& lists) {
  using enum Precision;
  RequireKnownKeys(entry, {"name", "mixed", "match"});
  const auto precision = EnumNamed<Precision>(kPrecisionNames, TextAt(entry, "name"), "precision");
  const std::optional<bool> is_mixed = entry["mixed"].value_exact<bool>();
  if (!is_mixed) Fail("\"mixed\" must be true or false");
  const bool is_narrow =
      precision == kFp8 || precision == kFp4 || precision == kInt8 || precision == kInt4;
  if (!is_narrow && *is_mixed != (precision == kMixed))
    Fail("\"{}\" cannot have mixed = {}", NameOf(precision), *is_mixed);
  return {RulesOf(entry, lists), precision, *is_mixed};
}

}  // namespace

DictionaryFile ParseDictionary(std::string_view text) {
  toml::table root;
  try {
    root = toml::parse(text);
  } catch (const toml::parse_error& error) {
    Fail("line {}: {}", error.source().begin.line, error.description());
  }
  RequireKnownKeys(root, {"operations", "lists", "family", "precision"});

  OperationClasses classes;
  const toml::table& operations = TableAt(root, "operations");
  for (const auto& [name, value] : operations) {
    const auto kernel_class = EnumNamed<KernelClass>(kKernelClassNames, name.str(), "class");
    for (const std::string& operation : TextsAt(operations, name.str())) {
      if (!classes.emplace(operation, kernel_class).second)
        Fail("the operation \"{}\" is there twice", operation);
    }
  }
  PatternLists lists;
  const toml::table& named = TableAt(root, "lists");
  for (const auto& [name, value] : named) lists.emplace(name.str(), TextAt(named, name.str()));

  DictionaryFile file;
  ForEachEntry(root, "family",
               [&](const toml::table& entry) { ReadFamily(entry, classes, lists, file); });
  ForEachEntry(root, "precision", [&](const toml::table& entry) {
    file.precision_entries.push_back(ReadPrecision(entry, lists));
  });
  for (size_t i = 0; i < kKernelClassNames.size(); ++i) {
    AddFamily({.name = fmt::format("{}/{}", kOutside, kKernelClassNames[i]),
               .kernel_class = static_cast<KernelClass>(i),
               .operation = std::string(kKernelClassNames[i])},
              file);
  }
  return file;
}

}  // namespace penrose::trace
