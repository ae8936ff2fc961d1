#pragma once

#include <openssl/bn.h>

#include "common/base/bytes.h"
#include "common/crypto/openssl.h"

namespace penrose::crypto {

// An owned OpenSSL integer, wiped when it goes. It converts to BIGNUM*, so that the arithmetic
// reads as OpenSSL's manual has it.
class BigNum {
 public:
  BigNum() : value_(Check(BN_new())) {}
  explicit BigNum(ByteView big_endian);
  BigNum(const BigNum& other) : value_(Check(BN_dup(other))) {}
  BigNum(BigNum&&) = default;
  BigNum& operator=(const BigNum&) = delete;
  BigNum& operator=(BigNum&&) = default;

  operator BIGNUM*() { return value_.get(); }              // NOLINT(google-explicit-constructor)
  operator const BIGNUM*() const { return value_.get(); }  // NOLINT(google-explicit-constructor)

  // Selects OpenSSL's constant-time code wherever this number takes part. A copy is not marked.
  void MarkSecret() { BN_set_flags(value_.get(), BN_FLG_CONSTTIME); }

  // Big-endian, padded to `size` bytes.
  Bytes ToBytes(size_t size) const;

 private:
  Owned<BIGNUM, BN_clear_free> value_;
};

// This thread's scratch space for BN_* calls.
BN_CTX* Scratch();

// Precomputation for arithmetic modulo one odd number. OpenSSL only reads it, so threads share it.
std::shared_ptr<BN_MONT_CTX> NewMontgomery(const BIGNUM* modulus);

}  // namespace penrose::crypto
