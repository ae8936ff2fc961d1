#pragma once

#include "fleet/roles/helper/store.h"

namespace penrose::helper {

struct Verified {
  VerifiedReport report;
  // For the aggregator.
  protocol::ByPart<Bytes> messages;
};

// Every check of a report that needs no database. It takes nothing on the aggregator's word.
// `token_key` is the period's, or null under open admission. Fails with a protocol::Refusal.
Verified VerifyReport(const protocol::Task& task, const crypto::HpkeKeyPair& key,
                      const protocol::TokenKey* token_key, ByteView verify_key,
                      const protocol::Verification& verification);

}  // namespace penrose::helper
