#include "fleet/schemes/paillier/slots.h"

#include "common/base/error.h"

namespace penrose::schemes::paillier {
namespace {

constexpr size_t kSlotBytes = kSlotBits / 8;

// Each value plus kSlotLimit is an unsigned digit, so slots borrow nothing from each other.
BigNum ToDigits(std::span<const int64_t> values) {
  ByteWriter digits;
  for (size_t i = values.size(); i-- > 0;) {
    if (values[i] < -kSlotLimit || values[i] >= kSlotLimit) {
      Fail("a counter does not fit a slot of {} bits", kSlotBits);
    }
    const auto digit = static_cast<uint64_t>(values[i] + kSlotLimit);
    digits.Put(static_cast<uint8_t>(digit >> 32)).Put(static_cast<uint32_t>(digit));
  }
  return BigNum(digits.Finish());
}

BigNum Offset(size_t count) { return ToDigits(std::vector<int64_t>(count)); }

}  // namespace

BigNum PackSlots(std::span<const int64_t> values, const BIGNUM* n) {
  if (values.size() > kSlotsPerCiphertext) Fail("too many counters for one ciphertext");
  BigNum plaintext;
  Check(BN_mod_sub(plaintext, ToDigits(values), Offset(values.size()), n, Scratch()));
  return plaintext;
}

std::vector<int64_t> UnpackSlots(const BIGNUM* plaintext, size_t count, const BIGNUM* n) {
  BigNum shifted;
  Check(BN_mod_add(shifted, plaintext, Offset(count), n, Scratch()));
  if (static_cast<size_t>(BN_num_bits(shifted)) > count * kSlotBits) {
    Fail("the plaintext is not a row of counters");
  }
  const Bytes digits = shifted.ToBytes(count * kSlotBytes);
  ByteReader reader(digits, "the plaintext");
  std::vector<int64_t> values(count);
  for (size_t i = count; i-- > 0;) {
    const int64_t high = reader.Take<uint8_t>();
    values[i] = ((high << 32) | reader.Take<uint32_t>()) - kSlotLimit;
  }
  return values;
}

}  // namespace penrose::schemes::paillier
