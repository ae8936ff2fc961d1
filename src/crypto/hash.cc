#include "crypto/hash.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/kdf.h>

#include "crypto/openssl.h"

namespace penrose::crypto {

Digest Sha256(ByteView message) {
  Digest digest{};
  Check(EVP_Digest(message.data(), message.size(), digest.data(), nullptr, EVP_sha256(), nullptr));
  return digest;
}

SecretBytes Hkdf(ByteView salt, ByteView secret, std::string_view info, size_t size) {
  const Owned<EVP_PKEY_CTX, EVP_PKEY_CTX_free> context(
      Check(EVP_PKEY_CTX_new_id(EVP_PKEY_HKDF, nullptr)));
  Check(EVP_PKEY_derive_init(context.get()));
  Check(EVP_PKEY_CTX_set_hkdf_md(context.get(), EVP_sha256()));
  Check(EVP_PKEY_CTX_set1_hkdf_salt(context.get(), salt.data(), static_cast<int>(salt.size())));
  Check(EVP_PKEY_CTX_set1_hkdf_key(context.get(), secret.data(), static_cast<int>(secret.size())));
  Check(EVP_PKEY_CTX_add1_hkdf_info(context.get(), AsBytes(info).data(),
                                    static_cast<int>(info.size())));
  Bytes key(size);
  Check(EVP_PKEY_derive(context.get(), key.data(), &size));
  return SecretBytes(std::move(key));
}

bool MatchesDigest(ByteView secret, const Digest& expected) {
  return CRYPTO_memcmp(Sha256(secret).data(), expected.data(), expected.size()) == 0;
}

}  // namespace penrose::crypto
