#include "trace/importers/chrome/json_scanner.h"

#include <algorithm>
#include <bitset>

#include "common/base/error.h"
#include "common/base/text.h"
#include "trace/importers/common/decimal.h"

namespace penrose::trace {
namespace {

// Bounds how far an unclosed string is followed before its event is given up.
constexpr int kMaxRawQuotes = 64;

bool IsEscape(std::string_view text) {
  if (text.size() < 2) return false;
  if (text[1] != 'u') return Contains("\"\\/bfnrt", text.substr(1, 1));
  const std::string_view digits = text.substr(2, 4);
  return digits.size() == 4 && digits.find_first_not_of("0123456789abcdefABCDEF") == kNowhere;
}

// The length of the escape at the front, or 0 if it is none or is half of a surrogate pair.
size_t EscapeLength(std::string_view text) {
  if (!IsEscape(text)) return 0;
  if (text[1] != 'u') return 2;
  const auto is_surrogate = [](std::string_view escape, std::string_view second_digits) {
    return escape.starts_with("\\u") && IsEscape(escape) && Contains("dD", escape.substr(2, 1)) &&
           Contains(second_digits, escape.substr(3, 1));
  };
  if (is_surrogate(text, "89abAB")) return is_surrogate(text.substr(6), "cdefCDEF") ? 12 : 0;
  return is_surrogate(text, "cdefCDEF") ? 0 : 6;
}

void AppendRepairedString(std::string_view content, std::string& out) {
  const std::string valid = ToValidUtf8(content);
  out += '"';
  for (std::string_view rest = valid; !rest.empty();) {
    const char c = rest[0];
    const size_t escape = c == '\\' ? EscapeLength(rest) : 0;
    if (escape > 0) {
      out += rest.substr(0, escape);
    } else if (c == '\\' || c == '"' || static_cast<uint8_t>(c) < 0x20) {
      out += fmt::format("\\u{:04x}", static_cast<int>(c));
    } else {
      out += c;
    }
    rest.remove_prefix(std::max<size_t>(escape, 1));
  }
  out += '"';
}

void AppendRepairedWord(std::string_view token, std::string& out) {
  std::string word(Trim(token));
  std::ranges::replace(word, ',', '.');
  out += word == "true" || word == "false" || ParseDecimal(word, -30) ? word : "null";
}

class Scanner {
 public:
  Scanner(std::string_view text, bool is_all, std::string* repaired)
      : text_(text), is_all_(is_all), repaired_(repaired) {}

  JsonExtent Run() {
    bool ok = Item();
    while (ok && depth_ > 0) ok = Continue();
    if (ok && (is_all_ || !looked_past_end_)) return {JsonExtent::kComplete, at_};
    return {looked_past_end_ ? JsonExtent::kNeedsMoreText : JsonExtent::kDamaged};
  }

 private:
  bool in_object() const { return depth_ > 0 && is_object_[depth_ - 1]; }

  // Moves `at` to the next character that is not white space and returns it, or 0 at the end.
  char Peek(size_t& at) {
    while (at < text_.size() && IsSpace(text_[at])) ++at;
    if (at < text_.size()) return text_[at];
    looked_past_end_ = true;
    return '\0';
  }

  void Emit(char c) {
    if (repaired_ != nullptr) *repaired_ += c;
  }

  // Inside a container: its end, or its next element.
  bool Continue() {
    const char closer = in_object() ? '}' : ']';
    const bool has_comma = !just_opened_ && Peek(at_) == ',';
    if (has_comma) ++at_;
    if (Peek(at_) == closer) {
      Emit(closer);
      ++at_;
      --depth_;
      just_opened_ = false;
      return true;
    }
    if (!has_comma && !just_opened_) return false;
    if (has_comma) Emit(',');
    just_opened_ = false;
    if (in_object()) {
      if (Peek(at_) != '"' || !String(/*is_key=*/true) || Peek(at_) != ':') return false;
      Emit(':');
      ++at_;
    }
    return Item();
  }

  // A string, a word, or the opening of a container.
  bool Item() {
    const char c = Peek(at_);
    if (c == '"') return String(/*is_key=*/false);
    if (c != '{' && c != '[') return Word();
    if (depth_ == kMaxJsonDepth) Fail("the JSON nests deeper than the limit of {}", kMaxJsonDepth);
    is_object_[depth_++] = c == '{';
    just_opened_ = true;
    Emit(c);
    ++at_;
    return true;
  }

  bool Word() {
    const size_t start = at_;
    for (; at_ < text_.size(); ++at_) {
      const char c = text_[at_];
      if (c == '"' || c == '{' || c == '[') return false;
      // A key cannot start with a digit, so this comma is part of a number.
      const bool is_decimal_comma =
          c == ',' && in_object() && at_ + 1 < text_.size() && IsDigit(text_[at_ + 1]);
      if ((c == ',' && !is_decimal_comma) || c == '}' || c == ']' || c == '\n') break;
    }
    looked_past_end_ = looked_past_end_ || at_ == text_.size();
    if (repaired_ != nullptr) AppendRepairedWord(text_.substr(start, at_ - start), *repaired_);
    return true;
  }

  size_t NextUnescapedQuote(size_t from) const {
    for (size_t quote = text_.find('"', from); quote != kNowhere;
         quote = text_.find('"', quote + 1)) {
      if ((quote - text_.find_last_not_of('\\', quote - 1)) % 2 == 1) return quote;
    }
    return kNowhere;
  }

  // Whether what follows a quote could follow a string here. If not, the quote is content.
  bool CanFollowString(size_t at, bool is_key) {
    if (depth_ == 0) return true;
    const char next = Peek(at);
    if (next == '\0') return looked_past_end_;
    if (is_key) return next == ':';
    if (next == ',' && !in_object()) return true;
    if (next != ',' && next != (in_object() ? '}' : ']')) return false;
    const char then = Peek(++at);
    return then == '\0' || then == '}' || (next == ',' ? then == '"' : then == ',' || then == ']');
  }

  bool String(bool is_key) {
    const size_t start = at_ + 1;
    size_t quote = NextUnescapedQuote(start);
    for (int raw_quotes = 0; quote != kNowhere && !CanFollowString(quote + 1, is_key);
         ++raw_quotes) {
      // A string that runs into another event was never closed.
      const size_t next = NextUnescapedQuote(quote + 1);
      if (is_key || raw_quotes == kMaxRawQuotes || text_.substr(quote).starts_with("\"ph\"") ||
          Contains(text_.substr(quote, next - quote), "\n")) {
        return false;
      }
      quote = next;
    }
    if (quote == kNowhere) {
      looked_past_end_ = true;
      return false;
    }
    if (repaired_ != nullptr) AppendRepairedString(text_.substr(start, quote - start), *repaired_);
    at_ = quote + 1;
    return true;
  }

  std::string_view text_;
  bool is_all_;
  std::string* repaired_;
  size_t at_ = 0;
  size_t depth_ = 0;
  std::bitset<kMaxJsonDepth> is_object_;
  bool just_opened_ = false;
  // Once set, more text could change the outcome.
  bool looked_past_end_ = false;
};

}  // namespace

JsonExtent ScanJsonValue(std::string_view text, bool is_all) {
  return Scanner(text, is_all, nullptr).Run();
}

std::string RepairJsonValue(std::string_view value) {
  std::string repaired;
  Scanner(value, true, &repaired).Run();
  return repaired;
}

}  // namespace penrose::trace
