#include "common/crypto/aead.h"
#include "common/crypto/base64.h"
#include "common/crypto/hash.h"
#include "common/crypto/signature.h"
#include "support/fixtures.h"

namespace penrose::crypto {
namespace {

TEST(Hash, MatchesThePublishedValues) {
  const Digest abc = Sha256(AsBytes("abc"));
  EXPECT_EQ(ToHex(abc), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT_TRUE(MatchesDigest(AsBytes("abc"), abc));
  EXPECT_FALSE(MatchesDigest(AsBytes(""), abc));
  // RFC 5869, test case 1.
  EXPECT_EQ(ToHex(Hkdf(FromHex("000102030405060708090a0b0c"), Bytes(22, 0x0b),
                       AsText(FromHex("f0f1f2f3f4f5f6f7f8f9")), 16)
                      .view()),
            "3cb25f25faacd57a90434f64d0362f2a");
}

TEST(Signature, MatchesRfc8032AndRefusesChanges) {
  const SecretBytes key(
      FromHex("9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60"));
  const VerifyingKey verifier = VerifyingKeyOf(key);
  EXPECT_EQ(ToHex(verifier), "d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a");
  const Bytes signature = Sign(key, AsBytes("text"));
  EXPECT_TRUE(Verify(verifier, AsBytes("text"), signature));
  EXPECT_FALSE(Verify(verifier, AsBytes("next"), signature));
  EXPECT_FALSE(Verify(verifier, AsBytes("text"), std::span(signature).first(63)));
}

TEST(Aead, OpensOnlyWhatWasSealed) {
  for (const Aead aead : {Aead::kAes128Gcm, Aead::kChaCha20Poly1305}) {
    const Bytes key(KeyBytes(aead), 1);
    const Bytes nonce(kAeadNonceBytes, 2);
    for (const Bytes& plaintext : {Bytes(), Bytes(40, 3)}) {
      Bytes sealed = Seal(aead, key, nonce, plaintext);
      EXPECT_EQ(Open(aead, key, nonce, sealed), plaintext);
      sealed[0] ^= 1;
      EXPECT_EQ(Open(aead, key, nonce, sealed), std::nullopt);
    }
    EXPECT_EQ(Open(aead, key, nonce, Bytes(15)), std::nullopt);
  }
}

TEST(Base64, MatchesRfc4648) {
  for (const auto& [plain, encoded] :
       std::map<std::string, std::string>{{"f", "Zg=="}, {"fo", "Zm8="}, {"foo", "Zm9v"}}) {
    EXPECT_EQ(ToBase64(AsBytes(plain)), encoded);
    EXPECT_EQ(FromBase64(encoded), ToBytes(AsBytes(plain)));
  }
  EXPECT_EQ(FromBase64("Z!=="), std::nullopt);
  EXPECT_EQ(FromBase64("="), std::nullopt);
}

}  // namespace
}  // namespace penrose::crypto
