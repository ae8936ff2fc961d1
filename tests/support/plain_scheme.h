#pragma once

#include "fleet/schemes/private_key.h"

namespace penrose::test {

// A scheme that hides nothing and needs no time: each slot is 8 bytes in the clear. The program
// does not know it, so a task that names it cannot be read back from its text.
const schemes::SchemeType& PlainScheme();
const schemes::PrivateKey& PlainKey();

// While one exists, that step of the plain scheme fails with "the scheme was told to fail".
class SchemeFailure {
 public:
  enum Step : uint8_t { kNone, kSeal, kAccept, kAdd, kAddNoise, kRelease, kOpen };

  explicit SchemeFailure(Step step);
  SchemeFailure(const SchemeFailure&) = delete;
  SchemeFailure& operator=(const SchemeFailure&) = delete;
  ~SchemeFailure();
};

}  // namespace penrose::test
