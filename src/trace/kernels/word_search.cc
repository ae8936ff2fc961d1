#include "trace/kernels/word_search.h"

#include "common/base/text.h"

namespace penrose::trace {

std::string ToWords(std::string_view text) {
  std::string words = "_";
  for (size_t i = 0; i < text.size(); ++i) {
    const bool is_part = IsLetter(text[i]) || IsDigit(text[i]);
    const bool starts_word = IsUpper(text[i]) && i > 0 && !IsUpper(text[i - 1]);
    if ((!is_part || starts_word) && words.back() != '_') words += '_';
    if (is_part) words += text[i];
  }
  if (words.back() != '_') words += '_';
  return ToLower(words);
}

PatternSearch::Pattern::Pattern(std::string_view text)
    : runs_{static_cast<uint16_t>(HashAt(text, (text.size() - 3) / 2)),
            static_cast<uint16_t>(HashAt(text, text.size() - 3))},
      text_(text) {}

PatternSearch::PatternSearch(std::string text) : text_(std::move(text)) {
  for (size_t start = 0; start + 3 <= text_.size(); ++start) runs_[HashAt(text_, start)] = true;
}

size_t PatternSearch::HashAt(std::string_view text, size_t start) {
  uint32_t run = 0;
  for (size_t i = 0; i < 3; ++i) run = (run << 8) | static_cast<uint8_t>(text[start + i]);
  return (run * 0x9E3779B1) >> (32 - kHashBits);
}

bool PatternSearch::Has(std::string_view pattern) const {
  for (size_t start = 0; start + 3 <= pattern.size(); ++start) {
    if (!runs_[HashAt(pattern, start)]) return false;
  }
  return Contains(text_, pattern);
}

bool PatternSearch::HasAny(std::string_view patterns) const {
  for (size_t start = 0, end = 0; start < patterns.size(); start = ++end) {
    while (end < patterns.size() && !IsSpace(patterns[end])) ++end;
    if (end > start && Has(patterns.substr(start, end - start))) return true;
  }
  return false;
}

}  // namespace penrose::trace
