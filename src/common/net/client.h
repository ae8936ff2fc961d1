#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "common/base/error.h"
#include "common/base/settings.h"
#include "common/net/address.h"
#include "common/net/http.h"

namespace penrose::net {

struct Peer {
  // https://host:port, with a path if a proxy needs one.
  std::string url;
  // The only certificate to trust. Without one, the system's authorities are trusted.
  std::optional<Path> certificate;
  // Tor's SOCKS5 port. Each request then has a connection and a circuit of its own, names are
  // resolved by Tor, and nothing in the environment can make it go another way.
  std::optional<Address> tor_proxy;

  // From the keys `<role>_url` and `<role>_certificate`.
  static Peer From(const Settings& settings, const std::string& role);
};

// No answer came. The peer may or may not have acted, and trying again may help.
class Unreachable : public Error {
 public:
  explicit Unreachable(const std::string& message, int64_t retry_after_seconds = 0)
      : Error(message), retry_after_seconds_(std::clamp<int64_t>(retry_after_seconds, 0, 3600)) {}

  // For how long the peer asked to be left alone, up to an hour.
  int64_t retry_after_seconds() const { return retry_after_seconds_; }

 private:
  int64_t retry_after_seconds_;
};

// HTTPS to one peer. It follows no redirect, keeps no cookie and names no software. Connections
// are kept for reuse. Thread-safe.
class Client {
 public:
  Client(Peer peer, size_t max_response_bytes);

  // Any status is a response. Fails with Unreachable, or with Error if the peer is not trusted.
  // It gives up, as Unreachable, about a second after the request's `is_abandoned` says so.
  Response Send(const Request& request);

  const std::string& url() const { return url_; }

 private:
  struct Cleanup {
    void operator()(void* handle) const;
  };
  using Handle = std::unique_ptr<void, Cleanup>;

  Handle Borrow();
  void Configure(void* handle, const Request& request) const;

  std::string url_;
  std::optional<Address> tor_proxy_;
  std::string certificate_pem_;
  size_t max_response_bytes_;
  std::mutex mutex_;
  std::vector<Handle> idle_;
};

}  // namespace penrose::net
