#include "fleet/profile/fingerprint.h"

namespace penrose::profile {
namespace {

Fingerprint Constant(uint16_t value) {
  Fingerprint::Values values{};
  values.fill(value);
  return Fingerprint(values);
}

}  // namespace

Fingerprint Fingerprint::Idle() { return Constant(1); }

Fingerprint Fingerprint::Untraced() { return Constant(2); }

Fingerprint Fingerprint::Decode(ByteView bytes) {
  RequireSize(bytes, kBytes, "the fingerprint");
  ByteReader reader(bytes, "the fingerprint");
  Values values{};
  for (uint16_t& value : values) value = reader.Take<uint16_t>();
  return Fingerprint(values);
}

Bytes Fingerprint::Encode() const {
  ByteWriter writer;
  for (const uint16_t value : values_) writer.Put(value);
  return writer.Finish();
}

size_t Fingerprint::Agreement(const Fingerprint& other) const {
  uint16_t agreement = 0;
  for (size_t i = 0; i < kPositions; ++i) {
    if (values_[i] == other.values_[i]) ++agreement;
  }
  return agreement;
}

}  // namespace penrose::profile
