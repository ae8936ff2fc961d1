#include "common/base/json.h"

#include "common/base/text.h"

namespace penrose {

std::string ToText(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + "\n";
}

Json NewDocument(std::string_view format, int version) {
  return {{"format", format}, {"version", version}};
}

Json ParseDocument(std::string_view text, std::string_view format, int version) {
  // Copying a value recurses, so depth is bounded while parsing.
  const auto shallow = [](int depth, Json::parse_event_t, Json&) { return depth < 32; };
  Json json = Json::parse(text, shallow, /*allow_exceptions=*/false);
  if (!json.is_object() || json["format"] != Json(format)) {
    Fail("this is not a {} file, or it is damaged", format);
  }
  const int64_t found = IntegerMember(json, "version");
  if (found < 1 || found > version) {
    Fail("this is version {} of the {} format; this program reads version {}", found, format,
         version);
  }
  return json;
}

const Json& Member(const Json& object, const std::string& key) {
  const auto member = object.find(key);
  if (member == object.end()) Fail("\"{}\" is missing", key);
  return *member;
}

std::string TextMember(const Json& object, const std::string& key) {
  const Json& member = Member(object, key);
  if (!member.is_string()) Fail("\"{}\" must be a string", key);
  return member.get<std::string>();
}

int64_t IntegerMember(const Json& object, const std::string& key) {
  const Json& member = Member(object, key);
  if (!member.is_number_integer()) Fail("\"{}\" must be an integer", key);
  return member.get<int64_t>();
}

Bytes HexMember(const Json& object, const std::string& key) {
  const std::string hex = TextMember(object, key);
  return About(fmt::format("\"{}\"", key), [&] { return FromHex(hex); });
}

}  // namespace penrose
