#include "fleet/schemes/paillier/encryptor.h"

#include <cstring>

#include "fleet/schemes/paillier/slots.h"

namespace penrose::schemes::paillier {
namespace {

constexpr size_t kExponentBits = kModulusBits / 2;
constexpr size_t kWindowBits = 5;
constexpr size_t kDigits = size_t{1} << kWindowBits;
constexpr size_t kWindows = (kExponentBits + kWindowBits - 1) / kWindowBits;

// All ones if a == b, else zero. The empty asm hides the result's two values from the optimiser,
// which could otherwise turn the masking back into a branch.
uint64_t EqualMask(uint64_t a, uint64_t b) {
  uint64_t mask = 0 - (((a ^ b) - 1) >> 63);  // NOLINT(misc-const-correctness): the asm writes it.
  asm volatile("" : "+r"(mask));
  return mask;
}

}  // namespace

Encryptor::Encryptor(PublicKey key) : key_(std::move(key)), table_(kWindows * kDigits) {
  BigNum base;
  Check(BN_to_montgomery(base, key_.hs(), key_.montgomery(), Scratch()));
  for (size_t window = 0; window < kWindows; ++window) {
    BigNum power;
    Check(BN_to_montgomery(power, BN_value_one(), key_.montgomery(), Scratch()));
    for (size_t digit = 0; digit < kDigits; ++digit) {
      Entry& entry = table_[(window * kDigits) + digit];
      Check(BN_bn2lebinpad(power, reinterpret_cast<uint8_t*>(entry.data()), sizeof(Entry)));
      Check(BN_mod_mul_montgomery(power, power, base, key_.montgomery(), Scratch()));
    }
    base = std::move(power);
  }
}

void Encryptor::Select(size_t window, uint64_t digit, BigNum& out) const {
  Entry chosen{};
  for (size_t column = 0; column < kDigits; ++column) {
    const uint64_t mask = EqualMask(column, digit);
    const uint64_t* entry = table_[(window * kDigits) + column].data();
    uint64_t* target = chosen.data();
    for (size_t i = 0; i < chosen.size(); ++i) target[i] |= entry[i] & mask;
  }
  // BN_lebin2bn skips leading zero bytes, which would hint at the entry. A top bit prevents that.
  std::array<uint8_t, sizeof(Entry) + 1> bytes{};
  std::memcpy(bytes.data(), chosen.data(), sizeof(Entry));
  bytes.back() = 1;
  Check(BN_lebin2bn(bytes.data(), bytes.size(), out));
  Check(BN_clear_bit(out, 8 * sizeof(Entry)));
}

Bytes Encryptor::Encrypt(std::span<const int64_t> counters, Random& random) const {
  std::vector<BigNum> ciphertexts(CiphertextsFor(counters.size()));
  for (BigNum& ciphertext : ciphertexts) {
    const auto row = counters.first(std::min(counters.size(), kSlotsPerCiphertext));
    counters = counters.subspan(row.size());
    Check(BN_mul(ciphertext, PackSlots(row, key_.n()), key_.n(), Scratch()));
    Check(BN_add_word(ciphertext, 1));
  }

  // The ciphertexts advance together, so that each row of the table is fetched from memory once.
  // An ordinary number times one in Montgomery form is ordinary, so nothing needs converting.
  const SecretBytes digits(random.Draw(kWindows * ciphertexts.size()));
  const uint8_t* digit = digits.view().data();
  BigNum factor;
  for (size_t window = 0; window < kWindows; ++window) {
    for (BigNum& ciphertext : ciphertexts) {
      Select(window, *digit++ % kDigits, factor);
      Check(BN_mod_mul_montgomery(ciphertext, ciphertext, factor, key_.montgomery(), Scratch()));
    }
  }

  ByteWriter message;
  for (const BigNum& ciphertext : ciphertexts) message.Put(ciphertext.ToBytes(kCiphertextBytes));
  return message.Finish();
}

// A junk report can make a sum zero, which ParseCiphertexts() would refuse, so it is not used here.
Bytes Encryptor::Rerandomize(ByteView message, Random& random) const {
  ByteWriter out;
  for (ByteReader in(message, "the sum"); !in.empty();) {
    // The extra bytes make it uniform modulo n, to within 2^-128.
    BigNum mask(SecretBytes(random.Draw(kModulusBytes + 16)).view());
    Check(BN_mod_exp_mont(mask, mask, key_.n(), key_.n_squared(), Scratch(), key_.montgomery()));
    Check(BN_mod_mul(mask, mask, BigNum(in.Take(kCiphertextBytes)), key_.n_squared(), Scratch()));
    out.Put(mask.ToBytes(kCiphertextBytes));
  }
  return out.Finish();
}

}  // namespace penrose::schemes::paillier
