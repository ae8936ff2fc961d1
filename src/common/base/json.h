#pragma once

#include <nlohmann/json.hpp>

#include "common/base/bytes.h"
#include "common/base/error.h"

namespace penrose {

// Keeps keys in the order in which they were written.
using Json = nlohmann::ordered_json;

// Always valid UTF-8, and ends with a line break. A negative `indent` gives one line.
std::string ToText(const Json& json, int indent = 2);

// Stored files start with {"format": ..., "version": ...}, so that a file of the wrong kind or
// from a later release is named as such. Parsing takes any version up to `version`.
Json NewDocument(std::string_view format, int version);
Json ParseDocument(std::string_view text, std::string_view format, int version);

// Typed access to an object's members; errors name the key.
const Json& Member(const Json& object, const std::string& key);
std::string TextMember(const Json& object, const std::string& key);
int64_t IntegerMember(const Json& object, const std::string& key);
Bytes HexMember(const Json& object, const std::string& key);

}  // namespace penrose
