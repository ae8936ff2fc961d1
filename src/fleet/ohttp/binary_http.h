#pragma once

#include "common/base/bytes.h"

// Binary HTTP (RFC 9292). Writes the known-length form, and reads that and the indeterminate-length
// form, padded or truncated. Trailers and informational responses are checked and dropped.
namespace penrose::ohttp {

struct Field {
  // In lower case.
  std::string name;
  std::string value;

  bool operator==(const Field&) const = default;
};

struct BinaryRequest {
  std::string method;
  std::string scheme;
  std::string authority;
  std::string path;
  std::vector<Field> fields;
  std::string content;

  bool operator==(const BinaryRequest&) const = default;
};

struct BinaryResponse {
  int status = 200;
  std::vector<Field> fields;
  std::string content;

  bool operator==(const BinaryResponse&) const = default;
};

Bytes Encode(const BinaryRequest& request);
// Pads a shorter message with zeros to `padded_size`.
Bytes Encode(const BinaryResponse& response, size_t padded_size = 0);

BinaryRequest DecodeRequest(ByteView message);
BinaryResponse DecodeResponse(ByteView message);

// The first value of the field `name`, or nothing.
std::string FieldValue(const std::vector<Field>& fields, std::string_view name);

}  // namespace penrose::ohttp
