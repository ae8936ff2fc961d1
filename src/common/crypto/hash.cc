#include "common/crypto/hash.h"

#include <openssl/core_names.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/kdf.h>

#include "common/crypto/openssl.h"

namespace penrose::crypto {

// Looking an algorithm up takes OpenSSL 3.0 longer than running it on a short input, so each is
// looked up once.
Digest Sha256(ByteView message) {
  static const EVP_MD* const sha256 = Check(EVP_MD_fetch(nullptr, "SHA256", nullptr));
  Digest digest{};
  Check(EVP_Digest(message.data(), message.size(), digest.data(), nullptr, sha256, nullptr));
  return digest;
}

SecretBytes Hkdf(ByteView salt, ByteView secret, std::string_view info, size_t size) {
  static EVP_KDF* const hkdf = Check(EVP_KDF_fetch(nullptr, "HKDF", nullptr));
  const Owned<EVP_KDF_CTX, EVP_KDF_CTX_free> context(Check(EVP_KDF_CTX_new(hkdf)));
  // OpenSSL takes inputs through a non-const pointer, which must not be null.
  const auto input = [](const char* name, std::string_view bytes) {
    return OSSL_PARAM_construct_octet_string(
        name, const_cast<char*>(bytes.empty() ? "" : bytes.data()), bytes.size());
  };
  const std::array parameters = {
      OSSL_PARAM_construct_utf8_string(OSSL_KDF_PARAM_DIGEST, const_cast<char*>("SHA256"), 0),
      input(OSSL_KDF_PARAM_SALT, AsText(salt)), input(OSSL_KDF_PARAM_KEY, AsText(secret)),
      input(OSSL_KDF_PARAM_INFO, info), OSSL_PARAM_construct_end()};
  Bytes key(size);
  Check(EVP_KDF_derive(context.get(), key.data(), size, parameters.data()));
  return SecretBytes(std::move(key));
}

bool MatchesDigest(ByteView secret, const Digest& expected) {
  return CRYPTO_memcmp(Sha256(secret).data(), expected.data(), expected.size()) == 0;
}

}  // namespace penrose::crypto
