#include "common/crypto/aead.h"

#include <openssl/evp.h>

#include "common/crypto/openssl.h"

namespace penrose::crypto {
namespace {

using CipherContext = Owned<EVP_CIPHER_CTX, EVP_CIPHER_CTX_free>;

const EVP_CIPHER* Cipher(Aead aead) {
  static const EVP_CIPHER* const aes = EVP_CIPHER_fetch(nullptr, "AES-128-GCM", nullptr);
  static const EVP_CIPHER* const chacha = EVP_CIPHER_fetch(nullptr, "ChaCha20-Poly1305", nullptr);
  static const EVP_CIPHER* const aes256 = EVP_CIPHER_fetch(nullptr, "AES-256-GCM", nullptr);
  if (aead == Aead::kAes256Gcm) return Check(aes256);
  return Check(aead == Aead::kAes128Gcm ? aes : chacha);
}

// All of these are stream ciphers, so one update turns all of `input` into `output`.
CipherContext Transform(Aead aead, ByteView key, ByteView nonce, bool encrypt, ByteView input,
                        uint8_t* output) {
  RequireSize(key, KeyBytes(aead), "the AEAD key");
  RequireSize(nonce, kAeadNonceBytes, "the AEAD nonce");
  CipherContext context(Check(EVP_CIPHER_CTX_new()));
  Check(EVP_CipherInit_ex(context.get(), Cipher(aead), nullptr, key.data(), nonce.data(),
                          encrypt ? 1 : 0));
  int written = 0;
  if (!input.empty()) {
    Check(EVP_CipherUpdate(context.get(), output, &written, input.data(),
                           static_cast<int>(input.size())));
  }
  return context;
}

bool Finish(const CipherContext& context) {
  std::array<uint8_t, EVP_MAX_BLOCK_LENGTH> unused{};
  int written = 0;
  return EVP_CipherFinal_ex(context.get(), unused.data(), &written) == 1;
}

}  // namespace

std::optional<Aead> FindAead(uint16_t id) {
  for (const Aead aead : {Aead::kAes128Gcm, Aead::kChaCha20Poly1305}) {
    if (static_cast<uint16_t>(aead) == id) return aead;
  }
  return std::nullopt;
}

size_t KeyBytes(Aead aead) { return EVP_CIPHER_get_key_length(Cipher(aead)); }

Bytes Seal(Aead aead, ByteView key, ByteView nonce, ByteView plaintext) {
  Bytes sealed(plaintext.size() + kAeadTagBytes);
  const CipherContext context = Transform(aead, key, nonce, true, plaintext, sealed.data());
  if (!Finish(context)) FailInOpenSsl();
  Check(EVP_CIPHER_CTX_ctrl(context.get(), EVP_CTRL_AEAD_GET_TAG, kAeadTagBytes,
                            &sealed[plaintext.size()]));
  return sealed;
}

std::optional<Bytes> Open(Aead aead, ByteView key, ByteView nonce, ByteView sealed) {
  if (sealed.size() < kAeadTagBytes) return std::nullopt;
  Bytes plaintext(sealed.size() - kAeadTagBytes);
  Bytes tag = ToBytes(sealed.last(kAeadTagBytes));
  const CipherContext context =
      Transform(aead, key, nonce, false, sealed.first(plaintext.size()), plaintext.data());
  Check(EVP_CIPHER_CTX_ctrl(context.get(), EVP_CTRL_AEAD_SET_TAG, kAeadTagBytes, tag.data()));
  if (!Finish(context)) return std::nullopt;
  return plaintext;
}

}  // namespace penrose::crypto
