#include "common/base/random.h"

#include <sys/random.h>

#include <cerrno>
#include <system_error>

#include "common/base/error.h"

namespace penrose {

Bytes Random::Draw(size_t size) {
  Bytes bytes(size);
  Fill(bytes);
  return bytes;
}

uint64_t Random::Draw64() {
  const auto bytes = DrawArray<8>();
  return ByteReader(bytes, "randomness").Take<uint64_t>();
}

double Random::DrawFraction() { return static_cast<double>(Draw64() >> 11) * 0x1p-53; }

void SystemRandom::Fill(std::span<uint8_t> out) {
  while (!out.empty()) {
    const ssize_t drawn = getrandom(out.data(), out.size(), 0);
    if (drawn >= 0) {
      out = out.subspan(drawn);
    } else if (errno != EINTR) {
      Fail("the system gives no random bytes: {}", std::generic_category().message(errno));
    }
  }
}

void SeededRandom::Fill(std::span<uint8_t> out) {
  for (uint8_t& byte : out) byte = static_cast<uint8_t>(engine_());
}

}  // namespace penrose
