#pragma once

#include "fleet/schemes/paillier/public_key.h"
#include "fleet/schemes/scheme.h"

// Many counters in one plaintext: m = sum of value[i] * 2^(40 i), modulo n.
//
// Values are signed, so that noise can take a sum below zero. Sums come back exactly as long as
// every slot stays within kSlotLimit; past it a slot spills into its neighbour, unnoticed.
namespace penrose::schemes::paillier {

constexpr int kSlotBits = 40;
constexpr size_t kSlotsPerCiphertext = 76;

static_assert(kSlotLimit == int64_t{1} << (kSlotBits - 1));
static_assert(kSlotBits * kSlotsPerCiphertext < kModulusBits - 1);

constexpr size_t CiphertextsFor(size_t slots) {
  return (slots + kSlotsPerCiphertext - 1) / kSlotsPerCiphertext;
}

// Takes at most kSlotsPerCiphertext values.
BigNum PackSlots(std::span<const int64_t> values, const BIGNUM* n);

// Fails if `plaintext` is not made of `count` slots, as when it was encrypted for another key.
std::vector<int64_t> UnpackSlots(const BIGNUM* plaintext, size_t count, const BIGNUM* n);

}  // namespace penrose::schemes::paillier
