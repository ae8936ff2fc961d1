#include "common/net/address.h"

#include <algorithm>

#include "common/base/error.h"
#include "common/base/text.h"

namespace penrose::net {

Address Address::Parse(std::string_view text) {
  const size_t colon = std::min(text.rfind(':'), text.size());
  std::string_view host = text.substr(0, colon);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  const bool plain = std::ranges::all_of(host, [&](char c) {
    return IsLetter(c) || IsDigit(c) || c == '.' || c == '-' || (bracketed && c == ':');
  });
  const int64_t port = ParseInteger(text.substr(std::min(colon + 1, text.size()))).value_or(-1);
  if (host.empty() || !plain || port < 0 || port > UINT16_MAX) {
    Fail("\"{}\" is not an address such as 127.0.0.1:8441 or relay.example.org:443", Excerpt(text));
  }
  return {std::string(host), static_cast<uint16_t>(port)};
}

std::string Address::ToString() const {
  return Contains(host, ":") ? fmt::format("[{}]:{}", host, port)
                             : fmt::format("{}:{}", host, port);
}

bool Address::IsLoopback() const {
  const bool numeric = std::ranges::none_of(host, IsLetter);
  return host == "localhost" || host == "::1" || (numeric && host.starts_with("127."));
}

}  // namespace penrose::net
