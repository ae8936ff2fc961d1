#include "fleet/protocol/token.h"

#include "common/base/error.h"

namespace penrose::protocol {
namespace {

constexpr uint16_t kBlindRsaTokenType = 0x0002;
constexpr std::string_view kIssuerName = "penrose-issuer";
constexpr std::string_view kTokenKeyFormat = "penrose-token-key";
constexpr uint8_t kTokenKeyVersion = 1;

ByteReader AfterTokenType(ByteView message, std::string_view what) {
  ByteReader in(message, what);
  if (const auto type = in.Take<uint16_t>(); type != kBlindRsaTokenType)
    Fail("{} has the type {:#06x}, not {:#06x}", what, type, kBlindRsaTokenType);
  return in;
}

// For domain separation, although the issuer's key signs nothing else.
Bytes Labelled(ByteView statement) {
  return ByteWriter().PutSized(AsBytes(kTokenKeyFormat)).Put(statement).Finish();
}

}  // namespace

Token Token::Decode(ByteView message) {
  ByteReader in = AfterTokenType(message, "the token");
  const Token token{in.TakeArray<32>(), in.TakeArray<32>(), in.TakeArray<32>(),
                    in.TakeArray<crypto::kRsaBytes>()};
  in.ExpectEnd();
  return token;
}

Bytes Token::Input() const {
  return ByteWriter().Put(kBlindRsaTokenType).Put(nonce).Put(challenge_digest).Put(key_id).Finish();
}

Bytes Token::Encode() const { return ByteWriter().Put(Input()).Put(authenticator).Finish(); }

TokenRequest TokenRequest::Decode(ByteView message) {
  ByteReader in = AfterTokenType(message, "the token request");
  const TokenRequest request{in.Take<uint8_t>(), in.TakeArray<crypto::kRsaBytes>()};
  in.ExpectEnd();
  return request;
}

Bytes TokenRequest::Encode() const {
  return ByteWriter().Put(kBlindRsaTokenType).Put(truncated_key_id).Put(blinded_message).Finish();
}

HeldToken HeldToken::Restore(ByteView saved) {
  ByteReader in(saved, "a stored token");
  return {Token::Decode(in.Take(kTokenBytes)), ToBytes(in.TakeRest())};
}

Bytes HeldToken::Save() const { return ByteWriter().Put(token.Encode()).Put(signing_key).Finish(); }

PendingToken PendingToken::Restore(ByteView saved) {
  ByteReader in(saved, "a stored token request");
  return {Token::Decode(in.Take(kTokenBytes)),
          {in.TakeArray<crypto::kRsaBytes>(), in.TakeArray<crypto::kRsaBytes>()},
          ToBytes(in.TakeRest())};
}

Bytes PendingToken::Save() const {
  return ByteWriter()
      .Put(token.Encode())
      .Put(blinding.blinded_message)
      .Put(blinding.inverse)
      .Put(signing_key)
      .Finish();
}

TokenKey::TokenKey(const Task& task, Period period, crypto::RsaPublicKey key)
    : task_(task.id()),
      has_signing_keys_(task.parameters().has_helper()),
      period_(period),
      key_(std::move(key)),
      id_(crypto::Sha256(key_.Encode())) {}

Bytes TokenKey::Statement() const {
  return ByteWriter()
      .Put(kTokenKeyVersion)
      .Put(task_)
      .Put(static_cast<uint64_t>(period_))
      .PutSized(key_.Encode())
      .Finish();
}

Bytes TokenKey::Sign(const SecretBytes& issuer_key) const {
  const Bytes statement = Statement();
  return ByteWriter().Put(statement).Put(crypto::Sign(issuer_key, Labelled(statement))).Finish();
}

TokenKey TokenKey::Verify(const Task& task, Period period, const crypto::VerifyingKey& issuer,
                          ByteView statement) {
  constexpr std::string_view kWhat = "the token key";
  ByteReader in(statement, kWhat);
  in.ExpectVersion(kTokenKeyVersion);
  task.RequireId(in.Take(sizeof(TaskId)), kWhat);
  if (const auto stated = static_cast<Period>(in.Take<uint64_t>()); stated != period)
    Fail("{} is for period {}, not {}", kWhat, stated, period);
  TokenKey key(task, period, crypto::RsaPublicKey::Decode(in.TakeSized()));
  if (!crypto::Verify(issuer, Labelled(key.Statement()), in.TakeRest()))
    Fail("{} does not bear the signature of the issuer in the key directory", kWhat);
  return key;
}

// Of a TokenChallenge that every party can make for itself, with no origin_info.
crypto::Digest TokenKey::ChallengeDigest() const {
  const crypto::Digest context =
      crypto::Sha256(ByteWriter().Put(task_).Put(static_cast<uint64_t>(period_)).Finish());
  return crypto::Sha256(ByteWriter()
                            .Put(kBlindRsaTokenType)
                            .PutSized(AsBytes(kIssuerName))
                            .Put(uint8_t{sizeof context})
                            .Put(context)
                            .PutSized({})
                            .Finish());
}

PendingToken TokenKey::Begin(Random& random) const {
  const Bytes signing_key = random.Draw(has_signing_keys_ ? crypto::kSigningKeyBytes : 0);
  const Token token{has_signing_keys_ ? crypto::VerifyingKeyOf(SecretBytes(signing_key))
                                      : random.DrawArray<sizeof(TokenNonce)>(),
                    ChallengeDigest(), id_};
  return {token, key_.Blind(token.Input(), random), signing_key};
}

Token TokenKey::Finish(const PendingToken& pending, ByteView response) const {
  Token token = pending.token;
  token.authenticator = key_.Finalize(token.Input(), pending.blinding, response);
  return token;
}

void TokenKey::Check(const Token& token) const {
  if (token.challenge_digest != ChallengeDigest()) Fail("the token is for another task or period");
  if (token.key_id != id_) Fail("the token is under another key than the period's");
  if (!key_.Verify(token.Input(), token.authenticator))
    Fail("the token does not bear the issuer's signature");
}

}  // namespace penrose::protocol
