#pragma once

#include <atomic>
#include <map>

#include "common/net/client.h"
#include "fleet/protocol/token.h"

namespace penrose::tokens {

// The other roles' side of their exchanges with the issuer. Thread-safe.
//
// Calls fail with net::Unreachable if trying again may help, and with a protocol::Refusal if the
// issuer turns them down.
class IssuerClient {
 public:
  IssuerClient(protocol::Task task, const crypto::VerifyingKey& issuer, net::Peer peer);

  // Fetched and verified once, and then remembered for a few periods.
  protocol::TokenKey KeyOf(protocol::Period period);
  // For a server, which so outlasts a period without the issuer: fetches this key and the next.
  void FetchAhead(protocol::Period open);
  // As of the last such call.
  bool has_open_key() const { return has_open_key_; }

  // Asking again with the same `pending` takes no more of the quota.
  protocol::Token Obtain(protocol::Period period, const protocol::PendingToken& pending,
                         const SecretBytes& enrolment_key);

 private:
  std::optional<protocol::TokenKey> Remembered(protocol::Period period);
  std::string Call(net::Request request);

  const protocol::Task task_;
  const crypto::VerifyingKey issuer_;
  net::Client client_;
  std::atomic<bool> has_open_key_ = false;
  std::mutex mutex_;
  std::map<protocol::Period, protocol::TokenKey> keys_;
};

}  // namespace penrose::tokens
