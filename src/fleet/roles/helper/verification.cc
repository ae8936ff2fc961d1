#include "fleet/roles/helper/verification.h"

#include "fleet/protocol/refusal.h"

namespace penrose::helper {

Verified VerifyReport(const protocol::Task& task, const crypto::HpkeKeyPair& key,
                      const protocol::TokenKey* token_key, ByteView verify_key,
                      const protocol::Verification& verification) {
  const protocol::ReportShare& share = verification.report;
  Verified verified{{.member = {share.period, share.id},
                     .reach = share.reach,
                     .nonce = ToBytes(share.id),
                     .digest = crypto::Sha256(share.SignedContent(task))}};
  if (token_key != nullptr) {
    protocol::RefuseWith(protocol::kNotAdmitted, [&] {
      const protocol::Token token = protocol::Token::Decode(share.token);
      token_key->Check(token);
      share.RequireSignature(task);
      verified.report.nonce = ToBytes(token.nonce);
    });
  }
  protocol::RefuseWith(protocol::kUnprocessable, [&] {
    const protocol::ByPart<Bytes> sealed = share.Decrypt(task, key);
    for (const protocol::Part part : task.parameters().parts()) {
      auto [message, seed] = task.scheme(part).for_helper().Verify(
          sealed[part], share.id, verify_key, verification.verifier_shares[part]);
      verified.messages[part] = std::move(message);
      verified.report.seeds[part] = std::move(seed);
    }
  });
  return verified;
}

}  // namespace penrose::helper
