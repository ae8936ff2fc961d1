#include "fleet/schemes/paillier/scheme.h"

#include <mutex>

#include "fleet/schemes/paillier/encryptor.h"
#include "fleet/schemes/paillier/slots.h"

namespace penrose::schemes::paillier {
namespace {

class PaillierScheme final : public Scheme {
 public:
  PaillierScheme(const profile::Layout& layout, PublicKey key)
      : key_(std::move(key)), ciphertexts_(CiphertextsFor(layout.slots())) {}

  PublicKeyParts public_key() const override { return ToParts(key_); }

  Sealed Seal(const profile::Profile& profile, ByteView /*report_id*/,
              Random& random) const override {
    return {encryptor().Encrypt(profile, random)};
  }

  Accepted Accept(ByteView sealed, ByteView /*report_id*/, ByteView /*verify_key*/) const override {
    key_.RequireCiphertexts(sealed, ciphertexts_);
    return {ToBytes(sealed)};
  }

  std::unique_ptr<Sum> NewSum() const override { return std::make_unique<PaillierSum>(*this); }

 private:
  class PaillierSum final : public Sum {
   public:
    explicit PaillierSum(const PaillierScheme& scheme)
        : scheme_(&scheme), sum_(scheme.key_, scheme.ciphertexts_) {}

    void Add(ByteView term) override { sum_.Add(term); }
    Bytes Save() const override { return sum_.Save(); }
    void Merge(ByteView saved) override { sum_.Add(EncryptedSum::Restore(scheme_->key_, saved)); }

    void AddNoise(const profile::Profile& noise, Random& random) override {
      sum_.Add(scheme_->encryptor().Encrypt(noise, random));
      is_noised_ = true;
    }

    // Rerandomizing takes an exponentiation for each ciphertext, and only the guarantee of a noised
    // sum needs it.
    Bytes Release(Random& random) const override {
      return is_noised_ ? scheme_->encryptor().Rerandomize(sum_.Finish(), random) : sum_.Finish();
    }

   private:
    const PaillierScheme* scheme_;
    EncryptedSum sum_;
    bool is_noised_ = false;
  };

  // Made on first use: its table takes a few MiB, and most who load a task never encrypt.
  const Encryptor& encryptor() const {
    const std::scoped_lock lock(mutex_);
    if (!encryptor_) encryptor_ = std::make_unique<Encryptor>(key_);
    return *encryptor_;
  }

  PublicKey key_;
  size_t ciphertexts_;
  mutable std::mutex mutex_;
  mutable std::unique_ptr<const Encryptor> encryptor_;
};

// The times are from docs/benchmarks.md.
Costs CostsOf(const profile::Layout& layout) {
  const size_t ciphertexts = CiphertextsFor(layout.slots());
  return {.sealed_bytes = ciphertexts * kCiphertextBytes,
          .released_bytes = ciphertexts * kCiphertextBytes,
          .blocks = ciphertexts,
          .noise_seconds_per_block = 0.023,
          .open_seconds_per_block = 0.009};
}

std::unique_ptr<Scheme> Create(const profile::Layout& layout, const PublicKeyParts& key,
                               ByteView /*context*/) {
  return std::make_unique<PaillierScheme>(layout, FromParts(key));
}

}  // namespace

const SchemeType& Type() {
  static constexpr std::array<std::string_view, 2> kKeyParts = {"n", "hs"};
  static constexpr SchemeType kType = {"paillier", 1, kKeyParts, CostsOf, Create};
  return kType;
}

PublicKeyParts ToParts(const PublicKey& key) {
  return {key.n().ToBytes(kModulusBytes), key.hs().ToBytes(kCiphertextBytes)};
}

PublicKey FromParts(const PublicKeyParts& parts) { return {parts.at(0), parts.at(1)}; }

}  // namespace penrose::schemes::paillier
