#pragma once

#include "common/net/client.h"
#include "common/net/server.h"
#include "fleet/profile/fingerprint.h"
#include "fleet/protocol/token.h"
#include "support/plain_scheme.h"

namespace penrose::test {

// Generated once in each test program.
const schemes::PrivateKey& PrivateKeyOf(const schemes::SchemeType& type);
const SecretBytes& OperatorKey();
const crypto::HpkeKeyPair& HelperKey();
const crypto::RsaPrivateKey& RsaKey();

// Under RsaKey(), in every period.
protocol::TokenKey TokenKeyFor(const protocol::Task& task, protocol::Period period);
protocol::Token NewToken(const protocol::Task& task, protocol::Period period);

// The compact layout, periods of 100 s, and k = 3.
protocol::TaskParameters SmallParameters();
// With those keys. The first is under the plain scheme, whichever `parameters` name.
protocol::Task NewTask(protocol::TaskParameters parameters = SmallParameters());
protocol::Task NewEncryptedTask(const protocol::TaskParameters& parameters = SmallParameters());

// An active GPU whose kernels all fall in `duration_bin`.
profile::Profile ProfileWith(size_t duration_bin);

// What the collector would get of a cohort with only this sealed profile, without noise.
Bytes ReleaseOf(const protocol::Task& task, ByteView sealed);
profile::Profile Open(const protocol::Task& task, ByteView released);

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
