#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace penrose::net {

struct Address {
  // A DNS name or an IP address, without brackets.
  std::string host;
  uint16_t port = 0;

  // "host:port", or "[::1]:port". Port 0 asks a server to pick a free one.
  static Address Parse(std::string_view text);

  std::string ToString() const;
  std::string Url() const { return "https://" + ToString(); }
  bool IsLoopback() const;
};

}  // namespace penrose::net
