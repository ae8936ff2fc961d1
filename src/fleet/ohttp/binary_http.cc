#include "fleet/ohttp/binary_http.h"

#include "common/base/error.h"
#include "common/base/text.h"

namespace penrose::ohttp {
namespace {

constexpr std::string_view kMessage = "the Binary HTTP message";

// The indeterminate-length forms are these plus 2.
enum Framing : uint8_t { kRequest = 0, kResponse = 1 };

// RFC 9000, section 16: the top two bits give the length.
void PutVarint(ByteWriter& out, uint64_t value) {
  if (value < (1 << 6)) {
    out.Put(static_cast<uint8_t>(value));
  } else if (value < (1 << 14)) {
    out.Put(static_cast<uint16_t>(value | 0x4000));
  } else if (value < (1 << 30)) {
    out.Put(static_cast<uint32_t>(value | 0x80000000));
  } else {
    out.Put(value | (uint64_t{3} << 62));
  }
}

uint64_t TakeVarint(ByteReader& in) {
  const auto first = in.Take<uint8_t>();
  uint64_t value = first & 0x3F;
  for (const uint8_t byte : in.Take((size_t{1} << (first >> 6)) - 1)) value = (value << 8) | byte;
  return value;
}

void PutString(ByteWriter& out, std::string_view text) {
  PutVarint(out, text.size());
  out.Put(AsBytes(text));
}

std::string TakeString(ByteReader& in) { return std::string(AsText(in.Take(TakeVarint(in)))); }

void PutSections(ByteWriter& out, const std::vector<Field>& fields, std::string_view content) {
  ByteWriter section;
  for (const Field& field : fields) {
    PutString(section, field.name);
    PutString(section, field.value);
  }
  PutString(out, AsText(section.Finish()));
  PutString(out, content);
  PutString(out, "");
}

class Decoder {
 public:
  Decoder(ByteView message, Framing expected) : in_(message, kMessage) {
    const uint64_t framing = TakeVarint(in_);
    if (framing > 3 || framing % 2 != expected) {
      Fail("{} is not a {}", kMessage, expected == kRequest ? "request" : "response");
    }
    known_length_ = framing < 2;
  }

  std::string String() { return TakeString(in_); }
  uint64_t Number() { return TakeVarint(in_); }

  std::vector<Field> Fields() {
    std::vector<Field> fields;
    if (in_.empty()) return fields;
    if (known_length_) {
      ByteReader section(in_.Take(Number()), kMessage);
      while (!section.empty()) fields.push_back(TakeField(TakeString(section), section));
    } else {
      for (std::string name = String(); !name.empty(); name = String()) {
        fields.push_back(TakeField(name, in_));
      }
    }
    return fields;
  }

  // Also reads the trailers and padding that end the message.
  std::string Content() {
    std::string content = in_.empty() ? "" : String();
    for (bool more = !known_length_ && !content.empty(); more;) {
      const std::string chunk = String();
      content += chunk;
      more = !chunk.empty();
    }
    Fields();
    if (std::ranges::any_of(in_.TakeRest(), [](uint8_t byte) { return byte != 0; })) {
      Fail("{} has padding that is not zero", kMessage);
    }
    return content;
  }

 private:
  static Field TakeField(std::string_view name, ByteReader& in) {
    if (name.empty()) Fail("{} has a field without a name", kMessage);
    return {ToLower(name), TakeString(in)};
  }

  ByteReader in_;
  bool known_length_ = true;
};

}  // namespace

Bytes Encode(const BinaryRequest& request) {
  ByteWriter out;
  PutVarint(out, kRequest);
  for (const std::string* part :
       {&request.method, &request.scheme, &request.authority, &request.path}) {
    PutString(out, *part);
  }
  PutSections(out, request.fields, request.content);
  return out.Finish();
}

Bytes Encode(const BinaryResponse& response, size_t padded_size) {
  ByteWriter out;
  PutVarint(out, kResponse);
  PutVarint(out, response.status);
  PutSections(out, response.fields, response.content);
  Bytes message = out.Finish();
  message.resize(std::max(message.size(), padded_size));
  return message;
}

BinaryRequest DecodeRequest(ByteView message) {
  Decoder in(message, kRequest);
  // A braced list is evaluated in order.
  return {in.String(), in.String(), in.String(), in.String(), in.Fields(), in.Content()};
}

BinaryResponse DecodeResponse(ByteView message) {
  Decoder in(message, kResponse);
  while (true) {
    const uint64_t status = in.Number();
    if (status < 100 || status > 599) Fail("{} has the status {}", kMessage, status);
    std::vector<Field> fields = in.Fields();
    if (status >= 200) return {static_cast<int>(status), std::move(fields), in.Content()};
  }
}

std::string FieldValue(const std::vector<Field>& fields, std::string_view name) {
  const auto found = std::ranges::find(fields, name, &Field::name);
  return found != fields.end() ? found->value : "";
}

}  // namespace penrose::ohttp
