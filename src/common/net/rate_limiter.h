#pragma once

#include <cstdint>
#include <mutex>
#include <vector>

#include "common/base/bytes.h"

namespace penrose::net {

// Limits each client's requests, by the generic cell rate algorithm. Thread-safe.
//
// It keeps no address, and its memory is fixed: a salted hash gives each client one of 65,536
// buckets. Clients that share a bucket share its allowance, and none can choose with whom.
class RateLimiter {
 public:
  using Bucket = uint16_t;

  // A client that has been quiet may make a whole minute's requests at once.
  explicit RateLimiter(int64_t requests_per_minute);

  // `address` is of IPv6, or of IPv4 mapped to it. A /64 of IPv6 is one client.
  Bucket BucketOf(const std::array<uint8_t, 16>& address) const;

  // 0 if the request may go ahead, which is then counted; else the seconds until one may.
  int64_t SecondsToWait(Bucket bucket, int64_t now_ns);

 private:
  const int64_t interval_ns_;
  const Bytes salt_;
  std::mutex mutex_;
  // When each bucket will have its whole allowance again.
  std::vector<int64_t> restored_at_ns_;
};

}  // namespace penrose::net
