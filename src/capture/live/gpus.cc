#include "capture/live/gpus.h"

#include "capture/probe/channel.h"
#include "common/base/bytes.h"

namespace penrose::live {

std::optional<int64_t> GpuTable::Find(const Gpu& seen) {
  const auto found = std::ranges::find(gpus_, seen.uuid, &Gpu::uuid);
  if (found != gpus_.end()) return found - gpus_.begin();
  if (!may_grow_ || gpus_.size() == kPenroseMaxDevices) return std::nullopt;
  gpus_.push_back(seen);
  return std::ssize(gpus_) - 1;
}

std::string FormatUuid(const std::array<uint8_t, 16>& bytes) {
  std::string text = ToHex(bytes);
  for (const size_t at : {20, 16, 12, 8}) text.insert(at, "-");
  return "GPU-" + text;
}

}  // namespace penrose::live
