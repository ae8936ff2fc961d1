#include "common/net/rate_limiter.h"

#include <netinet/in.h>
#include <openssl/sha.h>

#include <algorithm>
#include <bit>

#include "common/base/clock.h"
#include "common/base/random.h"

namespace penrose::net {
namespace {

constexpr int64_t kRateWindowNs = 60 * kSecondNs;

}  // namespace

RateLimiter::RateLimiter(int64_t requests_per_minute)
    : interval_ns_(kRateWindowNs / requests_per_minute),
      salt_(SystemRandom().Draw(16)),
      restored_at_ns_(size_t{UINT16_MAX} + 1) {}

RateLimiter::Bucket RateLimiter::BucketOf(const std::array<uint8_t, 16>& address) const {
  const auto ip = std::bit_cast<in6_addr>(address);
  const ByteView client = ByteView(address).first(IN6_IS_ADDR_V4MAPPED(&ip) ? 16 : 8);
  const Bytes salted = ByteWriter().Put(salt_).Put(client).Finish();
  std::array<uint8_t, SHA256_DIGEST_LENGTH> digest{};
  SHA256(salted.data(), salted.size(), digest.data());
  return static_cast<Bucket>((digest[0] << 8) | digest[1]);
}

int64_t RateLimiter::SecondsToWait(Bucket bucket, int64_t now_ns) {
  const std::scoped_lock lock(mutex_);
  const int64_t restored_at_ns = std::max(restored_at_ns_[bucket], now_ns) + interval_ns_;
  const int64_t excess_ns = restored_at_ns - now_ns - kRateWindowNs;
  if (excess_ns > 0) return (excess_ns + kSecondNs - 1) / kSecondNs;
  restored_at_ns_[bucket] = restored_at_ns;
  return 0;
}

}  // namespace penrose::net
