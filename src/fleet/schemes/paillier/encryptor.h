#pragma once

#include "common/base/random.h"
#include "fleet/schemes/paillier/public_key.h"

namespace penrose::schemes::paillier {

// Encrypts rows of counters. Construction tabulates powers of the key's fixed base (a few MiB),
// after which hs^a takes one product per window of a, and no squaring.
//
// Neither the memory read nor the number of products depends on the secret exponent. Packing
// uses ordinary arithmetic, whose time varies with the number of leading empty slots.
//
// Thread-safe if `random` is.
class Encryptor {
 public:
  explicit Encryptor(PublicKey key);

  // Returns CiphertextsFor(counters.size()) ciphertexts, each with an exponent of its own.
  Bytes Encrypt(std::span<const int64_t> counters, Random& random) const;

  // Multiplies each ciphertext by r^n for a uniform r. The holder of the private key can recover a
  // ciphertext's randomness, and afterwards that is independent of what went into the message.
  Bytes Rerandomize(ByteView message, Random& random) const;

 private:
  // A number modulo n^2 in Montgomery form, as little-endian bytes held in words.
  using Entry = std::array<uint64_t, kCiphertextBytes / sizeof(uint64_t)>;

  void Select(size_t window, uint64_t digit, BigNum& out) const;

  PublicKey key_;
  // Row w, column d holds hs^(d * 2^(w * window bits)).
  std::vector<Entry> table_;
};

}  // namespace penrose::schemes::paillier
