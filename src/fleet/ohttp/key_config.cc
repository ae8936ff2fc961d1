#include "fleet/ohttp/key_config.h"

#include "common/base/error.h"

namespace penrose::ohttp {

KeyConfig KeyConfig::Decode(ByteView bytes) {
  constexpr std::string_view kWhat = "the gateway's key configuration";
  ByteReader in(bytes, kWhat);
  KeyConfig config{.key_id = in.Take<uint8_t>()};
  if (in.Take<uint16_t>() != crypto::kHpkeKemX25519) Fail("{} is not for X25519", kWhat);
  config.public_key = in.TakeArray<crypto::kHpkeKeyBytes>();
  for (ByteReader suites(in.TakeSized(), kWhat); !suites.empty();) {
    const auto kdf = suites.Take<uint16_t>();
    const std::optional<crypto::Aead> aead = crypto::FindAead(suites.Take<uint16_t>());
    if (kdf == crypto::kHpkeKdfSha256 && aead) config.aeads.push_back(*aead);
  }
  in.ExpectEnd();
  if (config.aeads.empty()) Fail("{} offers no cipher suite that this program has", kWhat);
  return config;
}

Bytes KeyConfig::Encode() const {
  ByteWriter suites;
  for (const crypto::Aead aead : aeads)
    suites.Put(crypto::kHpkeKdfSha256).Put(static_cast<uint16_t>(aead));
  return ByteWriter()
      .Put(key_id)
      .Put(crypto::kHpkeKemX25519)
      .Put(public_key)
      .PutSized(suites.Finish())
      .Finish();
}

}  // namespace penrose::ohttp
