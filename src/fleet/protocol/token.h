#pragma once

#include "common/crypto/blind_rsa.h"
#include "fleet/protocol/task.h"

// Privacy Pass tokens of type 0x0002 (RFC 9577 and RFC 9578). One admits one report to one period
// of one task, and the issuer cannot recognise it.
namespace penrose::protocol {

constexpr size_t kTokenBytes = 2 + (3 * 32) + crypto::kRsaBytes;
constexpr size_t kTokenRequestBytes = 3 + crypto::kRsaBytes;

using TokenNonce = std::array<uint8_t, 32>;

struct Token {
  TokenNonce nonce{};
  crypto::Digest challenge_digest{};
  crypto::Digest key_id{};
  crypto::RsaBlock authenticator{};

  static Token Decode(ByteView message);
  Bytes Encode() const;
  // What the authenticator signs.
  Bytes Input() const;
};

struct TokenRequest {
  uint8_t truncated_key_id = 0;
  crypto::RsaBlock blinded_message{};

  static TokenRequest Decode(ByteView message);
  Bytes Encode() const;
};

// A token as its holder keeps it.
//
// In a task with a helper, the aggregator and the helper both see the token, and either could move
// it to a report of its own making. So there its nonce is a one-time Ed25519 key, which must sign
// the report.
struct HeldToken {
  Token token;
  // Empty in other tasks.
  Bytes signing_key;

  static HeldToken Restore(ByteView saved);
  Bytes Save() const;
};

// A client's secret between its request and the issuer's answer.
struct PendingToken {
  // Without its authenticator.
  Token token;
  crypto::Blinding blinding;
  // As in HeldToken.
  Bytes signing_key;

  TokenRequest Request() const { return {token.key_id.back(), blinding.blinded_message}; }
  static PendingToken Restore(ByteView saved);
  Bytes Save() const;
};

// The issuer's key for one period. Immutable.
class TokenKey {
 public:
  TokenKey(const Task& task, Period period, crypto::RsaPublicKey key);

  // The issuer's statement that this is the period's key. Two for one period prove it dishonest.
  Bytes Sign(const SecretBytes& issuer_key) const;
  // Fails unless `issuer` made the statement for this task and period.
  static TokenKey Verify(const Task& task, Period period, const crypto::VerifyingKey& issuer,
                         ByteView statement);

  const crypto::Digest& id() const { return id_; }

  PendingToken Begin(Random& random) const;
  // Fails unless `response` makes the token valid.
  Token Finish(const PendingToken& pending, ByteView response) const;
  // Fails, with the reason, unless the token is valid. It may have been spent.
  void Check(const Token& token) const;

 private:
  Bytes Statement() const;
  crypto::Digest ChallengeDigest() const;

  TaskId task_;
  bool has_signing_keys_;
  Period period_;
  crypto::RsaPublicKey key_;
  crypto::Digest id_;
};

// What follows the "?" in a request to the issuer, which serves two tasks during a rotation.
inline std::string TaskQuery(const TaskId& task) { return "task=" + ToHex(task); }

}  // namespace penrose::protocol
