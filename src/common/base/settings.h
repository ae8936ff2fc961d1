#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "common/base/files.h"

namespace penrose {

// A role's settings: the flat TOML file `<role>.toml` in that role's folder.
class Settings {
 public:
  // `location` is the file, the role's folder, or the folder that `penrose init` made. A key that
  // is not in `known_keys` is an error, so that a misspelt setting cannot go unnoticed.
  static Settings Load(const Path& location, std::string_view role,
                       const std::vector<std::string_view>& known_keys);

  // These fail, naming the file and the key, if it is missing or of another type.
  std::string Text(const std::string& key) const;
  int64_t Integer(const std::string& key, int64_t least, int64_t most) const;
  // A relative path starts at the settings file's folder.
  Path File(const std::string& key) const;
  std::optional<Path> OptionalFile(const std::string& key) const;

  // These fail likewise, but the key may be missing.
  std::optional<double> OptionalNumber(const std::string& key, double least, double most) const;
  std::optional<int64_t> OptionalInteger(const std::string& key, int64_t least, int64_t most) const;
  std::optional<bool> OptionalSwitch(const std::string& key) const;
  std::vector<std::string> List(const std::string& key) const;

  bool Has(const std::string& key) const { return values_.contains(key); }
  const Path& file() const { return file_; }

 private:
  using Texts = std::vector<std::string>;
  // Whatever no setting can be is std::monostate.
  using Value = std::variant<std::monostate, std::string, int64_t, double, bool, Texts>;

  template <typename Type>
  const Type& Get(const std::string& key, std::string_view type_name) const;

  Path file_;
  std::map<std::string, Value> values_;
};

}  // namespace penrose
