#include "common/crypto/signature.h"

#include <openssl/err.h>
#include <openssl/evp.h>

#include "common/crypto/openssl.h"

namespace penrose::crypto {
namespace {

using Key = Owned<EVP_PKEY, EVP_PKEY_free>;
using SigningContext = Owned<EVP_MD_CTX, EVP_MD_CTX_free>;

Key Import(const SecretBytes& signing_key) {
  RequireSize(signing_key.view(), kSigningKeyBytes, "the signing key");
  return Key(Check(EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, nullptr,
                                                signing_key.view().data(), kSigningKeyBytes)));
}

}  // namespace

VerifyingKey VerifyingKeyOf(const SecretBytes& signing_key) {
  VerifyingKey key{};
  size_t size = key.size();
  Check(EVP_PKEY_get_raw_public_key(Import(signing_key).get(), key.data(), &size));
  return key;
}

Bytes Sign(const SecretBytes& signing_key, ByteView message) {
  const Key key = Import(signing_key);
  const SigningContext context(Check(EVP_MD_CTX_new()));
  Check(EVP_DigestSignInit(context.get(), nullptr, nullptr, nullptr, key.get()));
  size_t size = EVP_PKEY_get_size(key.get());
  Bytes signature(size);
  Check(EVP_DigestSign(context.get(), signature.data(), &size, message.data(), message.size()));
  return signature;
}

bool Verify(const VerifyingKey& key, ByteView message, ByteView signature) {
  const Key imported(
      Check(EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, nullptr, key.data(), key.size())));
  const SigningContext context(Check(EVP_MD_CTX_new()));
  Check(EVP_DigestVerifyInit(context.get(), nullptr, nullptr, nullptr, imported.get()));
  const int result = EVP_DigestVerify(context.get(), signature.data(), signature.size(),
                                      message.data(), message.size());
  ERR_clear_error();
  return result == 1;
}

}  // namespace penrose::crypto
