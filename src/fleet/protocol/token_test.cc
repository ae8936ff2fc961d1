#include "fleet/protocol/token.h"

#include "support/fixtures.h"
#include "support/keys.h"

namespace penrose::protocol {
namespace {

TEST(Token, IsValidOnlyForItsTaskPeriodAndKey) {
  const Task task = test::NewTask();
  const TokenKey key = test::TokenKeyFor(task, 7);
  const Token token = Token::Decode(test::NewToken(task, 7).Encode());
  EXPECT_EQ(token.Encode().size(), kTokenBytes);
  EXPECT_NO_THROW(key.Check(token));
  EXPECT_ERROR(test::TokenKeyFor(task, 8).Check(token), "another task or period");
  EXPECT_ERROR(test::TokenKeyFor(test::NewTask({}), 7).Check(token), "another task or period");
  const crypto::RsaPublicKey other = crypto::RsaPrivateKey::Generate().public_key();
  EXPECT_ERROR(TokenKey(task, 7, other).Check(token), "another key");
  for (size_t byte = 2; byte < kTokenBytes; byte += 7) {
    Bytes changed = token.Encode();
    changed[byte] ^= 1;
    EXPECT_THROW(key.Check(Token::Decode(changed)), Error) << byte;
  }
}

TEST(Token, TheIssuerSeesNeitherItNorTheSameRequestTwice) {
  SystemRandom random;
  const crypto::RsaPrivateKey& secret = test::RsaKey();
  const Bytes message = random.Draw(98);
  const crypto::Blinding first = secret.public_key().Blind(message, random);
  const crypto::Blinding second = secret.public_key().Blind(message, random);
  EXPECT_NE(first.inverse, second.inverse);
  const crypto::RsaBlock answer = secret.BlindSign(first.blinded_message);
  EXPECT_FALSE(secret.public_key().Verify(message, answer));
  EXPECT_TRUE(
      secret.public_key().Verify(message, secret.public_key().Finalize(message, first, answer)));
  EXPECT_ERROR(secret.public_key().Finalize(message, second, answer),
               "not by the period's token key");
}

TEST(TokenKey, OnlyTheIssuersStatementForThatPeriodCounts) {
  const Task task = test::NewTask();
  const Bytes statement = test::TokenKeyFor(task, 7).Sign(test::OperatorKey());
  const crypto::VerifyingKey issuer = task.operator_key();
  EXPECT_EQ(TokenKey::Verify(task, 7, issuer, statement).id(), test::TokenKeyFor(task, 7).id());
  EXPECT_ERROR(TokenKey::Verify(task, 8, issuer, statement), "for period 7, not 8");
  EXPECT_ERROR(TokenKey::Verify(task, 7, crypto::VerifyingKeyOf(SecretBytes(Bytes(32))), statement),
               "signature");
  Bytes der = test::RsaKey().public_key().Encode();
  der.back() = 3;
  EXPECT_ERROR(crypto::RsaPublicKey::Decode(der), "exponent 65537");
  EXPECT_ERROR(crypto::RsaPublicKey({1}), "2048 bits");
}

}  // namespace
}  // namespace penrose::protocol
