#pragma once

#include "common/net/client.h"
#include "fleet/protocol/helper_messages.h"

namespace penrose::aggregator {

// The aggregator's side of its exchanges with the helper. Thread-safe.
//
// A call fails with net::Unreachable if the helper is down, is busy or does not take this
// aggregator's requests. It may then be repeated.
class HelperClient {
 public:
  HelperClient(protocol::Task task, net::Peer helper, const Path& token_file);

  ByteView verify_key() const { return verify_key_.view(); }

  // One for each.
  std::vector<protocol::Outcome> Verify(std::span<const protocol::Verification> verifications);
  // One for each batch. Fails with a protocol::Refusal if the helper has closed the period
  // otherwise, and so never will answer.
  std::vector<protocol::BatchShare> SharesFor(const protocol::ShareRequest& request);

 private:
  Bytes Call(std::string_view path, ByteView message);

  const protocol::Task task_;
  SecretBytes token_;
  SecretBytes verify_key_;
  net::Client client_;
};

}  // namespace penrose::aggregator
