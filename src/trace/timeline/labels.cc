#include "trace/timeline/labels.h"

#include <array>

#include "common/base/text.h"

namespace penrose::timeline {
namespace {

constexpr size_t kMaxLabelBytes = 120;

// In lower case, without spaces and underscores.
std::string Squeezed(std::string_view label) {
  std::string letters = ToLower(label);
  std::erase_if(letters, [](char c) { return c == ' ' || c == '_' || c == '-'; });
  return letters;
}

}  // namespace

std::string LabelOf(std::string_view name) {
  // PyTorch's emit_nvtx adds these tails, and Nsight Systems a version to each call.
  for (const std::string_view tail : {", op_id = ", ", seq = ", ", sizes = "})
    name = name.substr(0, name.find(tail));
  if (const size_t version = name.rfind("_v");
      name.starts_with("cuda") && version != kNowhere && ParseInteger(name.substr(version + 2)))
    name = name.substr(0, version);
  std::string label;
  for (size_t at = 0; at < name.size() && label.size() <= kMaxLabelBytes;) {
    size_t end = at;
    while (end < name.size() && IsDigit(name[end])) ++end;
    // Digits within a word, as in conv2d or fp16, are part of it.
    const bool is_number = end > at && (at == 0 || !IsLetter(name[at - 1]) || end - at > 2);
    end = std::max(end, at + 1);
    label += is_number ? "N" : name.substr(at, end - at);
    at = end;
  }
  return Trim(label).empty() ? "(unnamed)" : Excerpt(label, kMaxLabelBytes);
}

bool IsLaunchCall(std::string_view name) {
  return Contains(name, "Launch") || Contains(name, "Memcpy") || Contains(name, "Memset");
}

bool IsDataLoader(std::string_view label) {
  const std::string letters = Squeezed(label);
  return std::ranges::any_of(
      std::to_array<std::string_view>({"dataload", "loaddata", "loadbatch", "iteratorgetnext"}),
      [&](std::string_view word) { return Contains(letters, word); });
}

}  // namespace penrose::timeline
