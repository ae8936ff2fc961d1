#include "trace/event.h"

#include <string>
#include <utility>

#include "base/text.h"

namespace penrose::trace {

CopyKind CopyKindFromName(std::string_view name) {
  std::string letters = ToLower(name);
  std::erase_if(letters, [](char c) { return !IsLetter(c); });
  // CUDA arrays ("a") live on the device.
  constexpr auto kWordings = std::to_array<std::pair<std::string_view, CopyKind>>({
      {"memset", CopyKind::kMemset},
      {"htod", CopyKind::kHostToDevice},
      {"htoa", CopyKind::kHostToDevice},
      {"hosttodevice", CopyKind::kHostToDevice},
      {"hosttoarray", CopyKind::kHostToDevice},
      {"dtoh", CopyKind::kDeviceToHost},
      {"atoh", CopyKind::kDeviceToHost},
      {"devicetohost", CopyKind::kDeviceToHost},
      {"arraytohost", CopyKind::kDeviceToHost},
      {"dtod", CopyKind::kDeviceToDevice},
      {"dtoa", CopyKind::kDeviceToDevice},
      {"atod", CopyKind::kDeviceToDevice},
      {"atoa", CopyKind::kDeviceToDevice},
      {"devicetodevice", CopyKind::kDeviceToDevice},
      {"devicetoarray", CopyKind::kDeviceToDevice},
      {"arraytodevice", CopyKind::kDeviceToDevice},
      {"arraytoarray", CopyKind::kDeviceToDevice},
  });
  for (const auto& [wording, kind] : kWordings) {
    if (Contains(letters, wording)) return kind;
  }
  return CopyKind::kOther;
}

std::optional<int64_t> Times(std::optional<int64_t> a, std::optional<int64_t> b) {
  int64_t product = 0;
  if (!a || !b || *a < 0 || *b < 0 || __builtin_mul_overflow(*a, *b, &product)) return std::nullopt;
  return product;
}

std::optional<int64_t> Plus(std::optional<int64_t> a, std::optional<int64_t> b) {
  int64_t sum = 0;
  if (!a || !b || *a < 0 || *b < 0 || __builtin_add_overflow(*a, *b, &sum)) return std::nullopt;
  return sum;
}

}  // namespace penrose::trace
