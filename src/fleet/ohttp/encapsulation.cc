#include "fleet/ohttp/encapsulation.h"

#include "common/crypto/hash.h"

namespace penrose::ohttp {
namespace {

using crypto::Aead;

Bytes Header(uint8_t key_id, Aead aead) {
  return ByteWriter()
      .Put(key_id)
      .Put(crypto::kHpkeKemX25519)
      .Put(crypto::kHpkeKdfSha256)
      .Put(static_cast<uint16_t>(aead))
      .Finish();
}

Bytes Info(ByteView header) {
  return ByteWriter().Put(AsBytes("message/bhttp request")).Put(uint8_t{0}).Put(header).Finish();
}

}  // namespace

ResponseKey::ResponseKey(const crypto::HpkeContext& context, Aead aead, ByteView encapsulated_key)
    : aead_(aead),
      encapsulated_key_(ToBytes(encapsulated_key)),
      secret_(context.Export("message/bhttp response", nonce_size())) {}

size_t ResponseKey::nonce_size() const {
  return std::max(crypto::kAeadNonceBytes, crypto::KeyBytes(aead_));
}

std::pair<SecretBytes, SecretBytes> ResponseKey::DeriveKeyAndNonce(ByteView response_nonce) const {
  const Bytes salt = ByteWriter().Put(encapsulated_key_).Put(response_nonce).Finish();
  return {crypto::Hkdf(salt, secret_.view(), "key", crypto::KeyBytes(aead_)),
          crypto::Hkdf(salt, secret_.view(), "nonce", crypto::kAeadNonceBytes)};
}

Bytes ResponseKey::Seal(ByteView response, Random& random) const {
  const Bytes response_nonce = random.Draw(nonce_size());
  const auto [key, nonce] = DeriveKeyAndNonce(response_nonce);
  return ByteWriter()
      .Put(response_nonce)
      .Put(crypto::Seal(aead_, key.view(), nonce.view(), response))
      .Finish();
}

Bytes ResponseKey::Open(ByteView encapsulated_response) const {
  ByteReader in(encapsulated_response, "the encapsulated response");
  const auto [key, nonce] = DeriveKeyAndNonce(in.Take(nonce_size()));
  std::optional<Bytes> response = crypto::Open(aead_, key.view(), nonce.view(), in.TakeRest());
  if (!response) Fail("the response is not the gateway's answer to this request");
  return *std::move(response);
}

Exchange Encapsulate(const KeyConfig& gateway, ByteView request,
                     const crypto::HpkeKeyPair* ephemeral_for_testing) {
  const Aead aead = gateway.aeads.at(0);
  const Bytes header = Header(gateway.key_id, aead);
  auto context =
      crypto::HpkeContext::ForSender(aead, gateway.public_key, Info(header), ephemeral_for_testing);
  const Bytes encapsulated_key = context.EncapsulatedKey();
  return {ByteWriter().Put(header).Put(encapsulated_key).Put(context.Seal(request)).Finish(),
          ResponseKey(context, aead, encapsulated_key)};
}

Gateway::Gateway(uint8_t key_id, const SecretBytes& private_key)
    : keys_(private_key),
      config_{key_id, keys_.public_key(), {Aead::kAes128Gcm, Aead::kChaCha20Poly1305}} {}

Exchange Gateway::Open(ByteView encapsulated_request) const {
  ByteReader in(encapsulated_request, "the encapsulated request");
  const auto key_id = in.Take<uint8_t>();
  const auto kem = in.Take<uint16_t>();
  const auto kdf = in.Take<uint16_t>();
  const std::optional<Aead> aead = crypto::FindAead(in.Take<uint16_t>());
  const ByteView encapsulated_key = in.Take(crypto::kHpkeKeyBytes);
  if (key_id != config_.key_id) Fail<KeyError>("the gateway has no key with the id {}", key_id);
  if (kem != crypto::kHpkeKemX25519 || kdf != crypto::kHpkeKdfSha256 || !aead) {
    Fail<KeyError>("the request uses a cipher suite that the gateway does not offer");
  }
  auto context = crypto::HpkeContext::ForRecipient(*aead, keys_, encapsulated_key,
                                                   Info(Header(key_id, *aead)));
  std::optional<Bytes> request = context ? context->Open(in.TakeRest()) : std::nullopt;
  if (!context || !request) {
    Fail<KeyError>(
        "the request was encrypted for the wrong gateway key, as one for another task is, or was "
        "damaged on its way");
  }
  return {*std::move(request), ResponseKey(*context, *aead, encapsulated_key)};
}

}  // namespace penrose::ohttp
