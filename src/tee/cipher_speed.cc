#include "tee/cipher_speed.h"

#include <chrono>

#include "common/crypto/aead.h"

namespace penrose::tee {
namespace {

constexpr crypto::Aead kCipher = crypto::Aead::kAes256Gcm;
// Together too large for a core's cache, like the copies that matter.
constexpr size_t kMessageBytes = 64 << 10;
constexpr size_t kMessages = 1024;
constexpr int kRounds = 7;

// The best round, since all that disturbs one slows it.
template <typename Process>
double NsPerByte(const Process& process) {
  std::chrono::duration<double, std::nano> best = std::chrono::hours(1);
  for (int round = 0; round < kRounds; ++round) {
    const auto start = std::chrono::steady_clock::now();
    for (size_t i = 0; i < kMessages; ++i) process(i);
    best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
  }
  return best.count() / (kMessages * kMessageBytes);
}

}  // namespace

Preset FitToCipher(Preset base) {
  // Nothing here is secret, so one key and nonce serve.
  const Bytes key(crypto::KeyBytes(kCipher));
  const Bytes nonce(crypto::kAeadNonceBytes);
  const std::vector<Bytes> sealed(kMessages, Seal(kCipher, key, nonce, Bytes(kMessageBytes)));
  const double seal = NsPerByte(
      [&](size_t i) { Seal(kCipher, key, nonce, ByteView(sealed[i]).first(kMessageBytes)); });
  const double open = NsPerByte([&](size_t i) {
    if (!Open(kCipher, key, nonce, sealed[i])) Fail("AES-GCM does not open its own message");
  });
  base.to_device.ns_per_byte = base.to_device.staging_ns_per_byte = seal;
  base.to_host.ns_per_byte = base.to_host.staging_ns_per_byte = open;
  base.ring.seal.ns_per_byte = seal;
  base.ring.open.ns_per_byte = open;
  for (const Preset::Section section : {Preset::kCopies, Preset::kRing}) {
    std::string& source = base.sources.at(section);
    source = fmt::format(
        "The cipher's rates are those of OpenSSL's AES-256-GCM on one core of the machine that "
        "made this file. The rest is from {}: {}",
        base.name, source);
  }
  base.description = "Encryption in software, at this machine's speed";
  return base;
}

}  // namespace penrose::tee
