#include "trace/json_splitter.h"

#include "base/error.h"
#include "base/text.h"
#include "trace/json_scanner.h"

namespace penrose::trace {
namespace {

constexpr int kEndOfFile = -1;
// Enough to see an event's first key behind any ordinary indentation.
constexpr size_t kLookAheadBytes = 256;

bool StartsLikeEvent(std::string_view text) {
  const std::string_view inside = Trim(text.substr(1, kLookAheadBytes));
  return std::ranges::any_of(
      std::to_array<std::string_view>({R"("ph")", R"("name")", R"("cat")", R"("pid")", R"("tid")",
                                       R"("ts")", R"("dur")", R"("args")"}),
      [&](std::string_view key) { return inside.starts_with(key); });
}

class Splitter {
 public:
  Splitter(Input& input, Intake& intake, const TraceEventHandlers& handlers)
      : input_(&input), intake_(&intake), handlers_(&handlers) {}

  // Documents may follow each other, as when files were concatenated.
  void Run() {
    bool whole = true;
    while (whole && Peek() != kEndOfFile)
      whole = Peek() == '[' ? Events(/*may_stay_open=*/true) : Members();
    const std::string fault = fmt::format(
        "the JSON {} at byte {}", Peek() == kEndOfFile || is_cut_ ? "breaks off" : "is damaged",
        input_->offset());
    if (!has_event_list_) {
      if (!whole) Fail("{}, before any \"traceEvents\"", fault);
      Fail("it is JSON but not a profiler trace: it has no \"traceEvents\" list");
    }
    if (!whole) intake_->Break(fault);
  }

 private:
  // The next character that is not white space.
  int Peek() {
    while (true) {
      const std::string_view window = input_->window();
      const auto* const next = std::ranges::find_if_not(window, IsSpace);
      input_->Consume(next - window.begin());
      if (next != window.end()) return static_cast<uint8_t>(*next);
      if (!input_->Extend()) return kEndOfFile;
    }
  }

  std::string_view LookAhead() {
    if (input_->window().size() < kLookAheadBytes) input_->Extend();
    return input_->window();
  }

  bool Take(char expected) {
    if (Peek() != expected) return false;
    input_->Consume(1);
    return true;
  }

  // Valid until the next Peek(). Empty, with nothing consumed, unless the value is complete.
  std::optional<std::string_view> TakeValue() {
    Peek();
    JsonExtent extent = ScanJsonValue(input_->window(), input_->at_end());
    while (extent.status == JsonExtent::kNeedsMoreText && input_->Extend()) {
      extent = ScanJsonValue(input_->window(), input_->at_end());
    }
    is_cut_ = extent.status == JsonExtent::kNeedsMoreText;
    if (extent.status != JsonExtent::kComplete) return std::nullopt;
    const std::string_view value = input_->window().substr(0, extent.size);
    input_->Consume(extent.size);
    return value;
  }

  bool Members() {
    if (!Take('{')) return false;
    while (!Take('}')) {
      if (Take(',')) continue;
      const std::optional<std::string_view> quoted = Peek() == '"' ? TakeValue() : std::nullopt;
      if (!quoted) return false;
      const std::string key(quoted->substr(1, quoted->size() - 2));
      if (!Take(':')) return false;
      if (key == "traceEvents" && Peek() == '[') {
        if (!Events(/*may_stay_open=*/false)) return false;
        continue;
      }
      const std::optional<std::string_view> value = TakeValue();
      if (!value) return false;
      handlers_->on_member(key, *value);
    }
    return true;
  }

  bool Events(bool may_stay_open) {
    has_event_list_ = true;
    Take('[');
    while (!Take(']')) {
      if (Take(',')) continue;
      if (Peek() == kEndOfFile) return may_stay_open;
      if (LookAhead().starts_with("null")) {
        input_->Consume(4);
      } else if (const auto event = Peek() == '{' ? TakeValue() : std::nullopt) {
        handlers_->on_event(*event);
      } else if (is_cut_) {
        return false;
      } else {
        intake_->Skip("the event's JSON is damaged");
        if (!SkipToNextEvent()) return false;
      }
    }
    return true;
  }

  // An event's brace differs from that of its "args" in not following a colon.
  bool SkipToNextEvent() {
    int previous = ':';
    for (int next = Peek(); next != kEndOfFile; next = Peek()) {
      if (next == '{' && previous != ':' && StartsLikeEvent(LookAhead())) return true;
      previous = next;
      input_->Consume(1);
    }
    return false;
  }

  Input* input_;
  Intake* intake_;
  const TraceEventHandlers* handlers_;
  bool has_event_list_ = false;
  bool is_cut_ = false;
};

}  // namespace

bool LooksLikeJson(std::string_view head) {
  head = Trim(head);
  if (head.empty()) return false;
  const std::string_view inside = Trim(head.substr(1)).substr(0, 1);
  return (head[0] == '{' && Contains("\"}", inside)) || (head[0] == '[' && Contains("{]", inside));
}

void SplitTraceEvents(Input& input, Intake& intake, const TraceEventHandlers& handlers) {
  Splitter(input, intake, handlers).Run();
}

}  // namespace penrose::trace
