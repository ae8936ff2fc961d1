#pragma once

#include <algorithm>
#include <array>
#include <bitset>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace penrose::trace {

// Lower-case words between underscores, split also where a capital starts one:
// "MIOpenBatchNorm<2>" gives "_miopen_batch_norm_2_". A pattern can so ask for a whole word.
std::string ToWords(std::string_view text);

// Searches one text for hundreds of patterns. It notes which three-letter runs the text has, and
// so turns nearly all patterns away without reading it again.
class PatternSearch {
 public:
  // A pattern of three bytes or more, prepared for many searches.
  class Pattern {
   public:
    explicit Pattern(std::string_view text);

   private:
    friend PatternSearch;
    // The hashes of its middle run and its last.
    std::array<uint16_t, 2> runs_;
    std::string text_;
  };

  explicit PatternSearch(std::string text);

  const std::string& text() const { return text_; }

  // Whether the text contains one of the `patterns`, which white space separates.
  bool HasAny(std::string_view patterns) const;
  bool HasAny(std::span<const Pattern> patterns) const {
    return std::ranges::any_of(patterns, [this](const Pattern& pattern) {
      return runs_[pattern.runs_[0]] && runs_[pattern.runs_[1]] && Has(pattern.text_);
    });
  }

 private:
  static constexpr int kHashBits = 13;
  static size_t HashAt(std::string_view text, size_t start);
  bool Has(std::string_view pattern) const;

  std::string text_;
  std::bitset<size_t{1} << kHashBits> runs_;
};

}  // namespace penrose::trace
