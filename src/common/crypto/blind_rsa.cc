#include "common/crypto/blind_rsa.h"

#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/param_build.h>
#include <openssl/rsa.h>
#include <openssl/sha.h>

#include "common/base/error.h"

namespace penrose::crypto {
namespace {

using KeyContext = Owned<EVP_PKEY_CTX, EVP_PKEY_CTX_free>;

constexpr int kSaltBytes = SHA384_DIGEST_LENGTH;

// RSASSA-PSS with SHA-384, MGF1 with SHA-384 and a salt of 48 bytes; then the modulus's header.
constexpr std::string_view kBeforeModulus =
    "30820152303d06092a864886f70d01010a3030a00d300b0609608648016503040202a11a301806092a864886f70d"
    "010108300b0609608648016503040202a2030201300382010f003082010a0282010100";
constexpr std::string_view kAfterModulus = "0203010001";

BigNum PublicExponent() {
  BigNum exponent;
  Check(BN_set_word(exponent, RSA_F4));
  return exponent;
}

RsaBlock ToBlock(const BigNum& number) {
  return ToArray<kRsaBytes>(number.ToBytes(kRsaBytes), "a number");
}

std::shared_ptr<EVP_PKEY> ImportModulus(const RsaBlock& modulus) {
  if (modulus.front() < 0x80 || modulus.back() % 2 == 0)
    Fail("the token key's modulus is not an odd number of 2048 bits");
  const BigNum n(modulus);
  const BigNum e = PublicExponent();
  const Owned<OSSL_PARAM_BLD, OSSL_PARAM_BLD_free> builder(Check(OSSL_PARAM_BLD_new()));
  Check(OSSL_PARAM_BLD_push_BN(builder.get(), OSSL_PKEY_PARAM_RSA_N, n));
  Check(OSSL_PARAM_BLD_push_BN(builder.get(), OSSL_PKEY_PARAM_RSA_E, e));
  const Owned<OSSL_PARAM, OSSL_PARAM_free> numbers(Check(OSSL_PARAM_BLD_to_param(builder.get())));
  const KeyContext context(Check(EVP_PKEY_CTX_new_from_name(nullptr, "RSA", nullptr)));
  EVP_PKEY* key = nullptr;
  Check(EVP_PKEY_fromdata_init(context.get()));
  Check(EVP_PKEY_fromdata(context.get(), &key, EVP_PKEY_PUBLIC_KEY, numbers.get()));
  return {key, EVP_PKEY_free};
}

RsaBlock ModulusOf(const EVP_PKEY* key) {
  if (EVP_PKEY_get_bits(key) != 8 * kRsaBytes) Fail("the token key is not of 2048 bits");
  BigNum n;
  BIGNUM* target = n;
  Check(EVP_PKEY_get_bn_param(key, OSSL_PKEY_PARAM_RSA_N, &target));
  return ToBlock(n);
}

std::array<uint8_t, SHA384_DIGEST_LENGTH> Sha384(ByteView message) {
  std::array<uint8_t, SHA384_DIGEST_LENGTH> digest{};
  Check(SHA384(message.data(), message.size(), digest.data()));
  return digest;
}

std::shared_ptr<const EVP_PKEY_CTX> NewVerifier(EVP_PKEY* key) {
  KeyContext scheme(Check(EVP_PKEY_CTX_new_from_pkey(nullptr, key, nullptr)));
  Check(EVP_PKEY_verify_init(scheme.get()));
  Check(EVP_PKEY_CTX_set_rsa_padding(scheme.get(), RSA_PKCS1_PSS_PADDING));
  Check(EVP_PKEY_CTX_set_signature_md(scheme.get(), EVP_sha384()));
  Check(EVP_PKEY_CTX_set_rsa_mgf1_md(scheme.get(), EVP_sha384()));
  Check(EVP_PKEY_CTX_set_rsa_pss_saltlen(scheme.get(), kSaltBytes));
  return scheme;
}

// OpenSSL 3 deprecates this interface, but has no other that pads without also signing.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
RsaBlock EncodePss(EVP_PKEY* key, ByteView message) {
  const auto digest = Sha384(message);
  const std::unique_ptr<RSA, void (*)(RSA*)> rsa(Check(EVP_PKEY_get1_RSA(key)), RSA_free);
  RsaBlock encoded{};
  Check(RSA_padding_add_PKCS1_PSS_mgf1(rsa.get(), encoded.data(), digest.data(), EVP_sha384(),
                                       EVP_sha384(), kSaltBytes));
  return encoded;
}
#pragma GCC diagnostic pop

BigNum DrawBelow(const BigNum& n, Random& random) {
  while (true) {
    BigNum number(SecretBytes(random.Draw(kRsaBytes)).view());
    number.MarkSecret();
    if (BN_is_zero(number) == 0 && BN_cmp(number, n) < 0) return number;
  }
}

}  // namespace

RsaPublicKey::RsaPublicKey(const RsaBlock& modulus)
    : modulus_(modulus), key_(ImportModulus(modulus)), verifier_(NewVerifier(key_.get())) {}

RsaPublicKey RsaPublicKey::Decode(ByteView der) {
  ByteReader in(der, "the token key");
  in.Take(kBeforeModulus.size() / 2);
  RsaPublicKey key(in.TakeArray<kRsaBytes>());
  if (!std::ranges::equal(key.Encode(), der))
    Fail("the token key is not an RSASSA-PSS key for SHA-384 with the exponent 65537");
  return key;
}

Bytes RsaPublicKey::Encode() const {
  return ByteWriter()
      .Put(FromHex(kBeforeModulus))
      .Put(modulus_)
      .Put(FromHex(kAfterModulus))
      .Finish();
}

// RFC 9474, section 4.2.
Blinding RsaPublicKey::Blind(ByteView message, Random& random) const {
  const BigNum n(modulus_);
  const BigNum m(EncodePss(key_.get(), message));
  const BigNum r = DrawBelow(n, random);
  BigNum z;
  BigNum inverse;
  Check(BN_mod_exp_mont_consttime(z, r, PublicExponent(), n, Scratch(), nullptr));
  Check(BN_mod_mul(z, z, m, n, Scratch()));
  // The product has an inverse just if both m and r do, which are the two checks of the RFC.
  if (BN_mod_inverse(inverse, z, n, Scratch()) == nullptr) {
    ERR_clear_error();
    Fail("the token key's modulus has a small factor");
  }
  Check(BN_mod_inverse(inverse, r, n, Scratch()));
  return {ToBlock(z), ToBlock(inverse)};
}

// Section 4.4.
RsaBlock RsaPublicKey::Finalize(ByteView message, const Blinding& blinding,
                                ByteView blind_signature) const {
  RequireSize(blind_signature, kRsaBytes, "the issuer's signature");
  BigNum s;
  Check(BN_mod_mul(s, BigNum(blind_signature), BigNum(blinding.inverse), BigNum(modulus_),
                   Scratch()));
  const RsaBlock signature = ToBlock(s);
  if (!Verify(message, signature)) Fail("the issuer's signature is not by the period's token key");
  return signature;
}

bool RsaPublicKey::Verify(ByteView message, ByteView signature) const {
  const KeyContext context(Check(EVP_PKEY_CTX_dup(verifier_.get())));
  const auto digest = Sha384(message);
  const bool is_valid = signature.size() == kRsaBytes &&
                        EVP_PKEY_verify(context.get(), signature.data(), signature.size(),
                                        digest.data(), digest.size()) == 1;
  ERR_clear_error();
  return is_valid;
}

RsaPrivateKey::RsaPrivateKey(EVP_PKEY* owned)
    : key_(owned, EVP_PKEY_free), public_key_(ModulusOf(owned)) {}

RsaPrivateKey RsaPrivateKey::Generate() {
  return RsaPrivateKey(Check(EVP_PKEY_Q_keygen(nullptr, nullptr, "RSA", 8 * kRsaBytes)));
}

RsaPrivateKey RsaPrivateKey::Restore(ByteView saved) {
  const uint8_t* next = saved.data();
  EVP_PKEY* key = d2i_PrivateKey(EVP_PKEY_RSA, nullptr, &next, std::ssize(saved));
  ERR_clear_error();
  if (key == nullptr) Fail("a stored token key is damaged");
  return RsaPrivateKey(key);
}

SecretBytes RsaPrivateKey::Save() const {
  const int size = i2d_PrivateKey(key_.get(), nullptr);
  Check(size);
  Bytes saved(size);
  uint8_t* next = saved.data();
  Check(i2d_PrivateKey(key_.get(), &next));
  return SecretBytes(std::move(saved));
}

// Section 4.3. Its last step keeps a fault in the arithmetic from giving the key away.
RsaBlock RsaPrivateKey::BlindSign(const RsaBlock& blinded_message) const {
  const BigNum n(ModulusOf(key_.get()));
  const BigNum m(blinded_message);
  if (BN_cmp(m, n) >= 0) Fail("the blinded message is out of range");
  const KeyContext context(Check(EVP_PKEY_CTX_new_from_pkey(nullptr, key_.get(), nullptr)));
  RsaBlock signature{};
  size_t size = signature.size();
  Check(EVP_PKEY_sign_init(context.get()));
  Check(EVP_PKEY_CTX_set_rsa_padding(context.get(), RSA_NO_PADDING));
  Check(EVP_PKEY_sign(context.get(), signature.data(), &size, blinded_message.data(), kRsaBytes));
  BigNum recovered;
  Check(BN_mod_exp(recovered, BigNum(signature), PublicExponent(), n, Scratch()));
  if (BN_cmp(recovered, m) != 0) Fail("signing failed");
  return signature;
}

}  // namespace penrose::crypto
