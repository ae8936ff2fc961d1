#pragma once

#include "common/crypto/paillier_private_key.h"
#include "common/net/client.h"
#include "common/net/server.h"
#include "fleet/profile/fingerprint.h"
#include "fleet/protocol/token.h"

namespace penrose::test {

// Generated once in each test program.
const crypto::PaillierPrivateKey& PaillierKey();
const SecretBytes& OperatorKey();
const crypto::RsaPrivateKey& RsaKey();

// Under RsaKey(), in every period.
protocol::TokenKey TokenKeyFor(const protocol::Task& task, protocol::Period period);
protocol::Token NewToken(const protocol::Task& task, protocol::Period period);

// With those keys; the compact layout, periods of 100 s, and k = 3 unless changed.
protocol::TaskParameters SmallParameters();
protocol::Task NewTask(const protocol::TaskParameters& parameters = SmallParameters());

// An active GPU whose kernels all fall in `duration_bin`.
profile::Profile ProfileWith(size_t duration_bin);
Bytes Encrypt(const profile::Profile& slots);

// Unrelated for different numbers.
profile::Fingerprint FingerprintOf(uint64_t application);
// `original` with `positions` values changed, starting at `first`.
profile::Fingerprint Altered(const profile::Fingerprint& original, size_t first, size_t positions);

// A TLS identity for a server on a free loopback port.
class Endpoint {
 public:
  Endpoint();

  net::ServerOptions options;
  net::Peer PeerAt(const net::Address& address) const {
    return {address.Url(), options.certificate};
  }

 private:
  TemporaryFolder folder_;
};

}  // namespace penrose::test
