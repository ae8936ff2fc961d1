#include "common/crypto/bignum.h"

namespace penrose::crypto {

BigNum::BigNum(ByteView big_endian)
    : value_(Check(BN_bin2bn(big_endian.data(), static_cast<int>(big_endian.size()), nullptr))) {}

Bytes BigNum::ToBytes(size_t size) const {
  Bytes bytes(size);
  Check(BN_bn2binpad(*this, bytes.data(), static_cast<int>(size)));
  return bytes;
}

BN_CTX* Scratch() {
  thread_local const Owned<BN_CTX, BN_CTX_free> context(Check(BN_CTX_secure_new()));
  return context.get();
}

std::shared_ptr<BN_MONT_CTX> NewMontgomery(const BIGNUM* modulus) {
  std::shared_ptr<BN_MONT_CTX> context(Check(BN_MONT_CTX_new()), BN_MONT_CTX_free);
  Check(BN_MONT_CTX_set(context.get(), modulus, Scratch()));
  return context;
}

}  // namespace penrose::crypto
