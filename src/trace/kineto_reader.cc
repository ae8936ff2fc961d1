#include "trace/kineto_reader.h"

#include <simdjson.h>

#include "base/error.h"
#include "base/text.h"
#include "trace/decimal.h"
#include "trace/json_scanner.h"
#include "trace/json_splitter.h"
#include "trace/recording_format.h"

namespace penrose::trace {
namespace {

namespace ondemand = simdjson::ondemand;

constexpr int kMicrosecondScale = 3;

// The members of one event that matter here. Numbers stay text until they are needed.
struct Fields {
  std::string_view phase;
  std::string_view category;
  std::string_view name;
  std::string_view start;
  std::string_view duration;
  std::string_view pid;
  std::string_view tid;
  // From "args".
  std::string_view device;
  std::string_view stream;
  std::string_view rank;
  std::string_view process;
  std::string_view registers;
  std::string_view shared_bytes;
  std::string_view bytes;
  std::string_view label;
  std::optional<int64_t> grid_blocks;
  std::optional<int64_t> block_threads;
};

using FieldTable = std::span<const std::pair<std::string_view, std::string_view Fields::*>>;

constexpr auto kEventFields = std::to_array<FieldTable::value_type>({
    {"ph", &Fields::phase},
    {"cat", &Fields::category},
    {"name", &Fields::name},
    {"ts", &Fields::start},
    {"dur", &Fields::duration},
    {"pid", &Fields::pid},
    {"tid", &Fields::tid},
});

constexpr auto kArgumentFields = std::to_array<FieldTable::value_type>({
    {"device", &Fields::device},
    {"stream", &Fields::stream},
    {"rank", &Fields::rank},
    {"process", &Fields::process},
    {"registers per thread", &Fields::registers},
    {"shared memory", &Fields::shared_bytes},
    {"bytes", &Fields::bytes},
    {"name", &Fields::label},
});

// A string's content or a number's digits.
std::string_view Scalar(ondemand::value value) {
  const std::string_view token = value.raw_json_token();
  return token.starts_with('"') ? value.get_string().value() : Trim(token);
}

std::optional<int64_t> Size(std::string_view text) { return Times(ParseDecimal(text, 0), 1); }

std::optional<int64_t> Volume(ondemand::value dimensions) {
  if (dimensions.type() != ondemand::json_type::array) return std::nullopt;
  std::optional<int64_t> volume = 1;
  for (auto extent : dimensions.get_array()) volume = Times(volume, Size(Scalar(extent.value())));
  return volume;
}

// Old traces write 7 as "stream 7".
int64_t Identifier(std::string_view text, std::string_view fallback) {
  for (const std::string_view candidate : {text, fallback}) {
    if (const auto id = ParseInteger(candidate.substr(candidate.rfind(' ') + 1))) return *id;
  }
  return 0;
}

void Store(FieldTable table, std::string_view key, ondemand::value value, Fields& fields) {
  for (const auto& [name, member] : table) {
    if (name == key) fields.*member = Scalar(value);
  }
}

void ParseArguments(ondemand::object arguments, Fields& fields) {
  for (ondemand::field field : arguments) {
    const std::string_view key = field.unescaped_key();
    if (key == "grid") {
      fields.grid_blocks = Volume(field.value());
    } else if (key == "block") {
      fields.block_threads = Volume(field.value());
    } else {
      Store(kArgumentFields, key, field.value(), fields);
    }
  }
}

Fields ParseFields(ondemand::object event) {
  Fields fields;
  for (ondemand::field field : event) {
    const std::string_view key = field.unescaped_key();
    if (key == "args" && field.value().type() == ondemand::json_type::object) {
      ParseArguments(field.value().get_object(), fields);
    } else {
      Store(kEventFields, key, field.value(), fields);
    }
  }
  return fields;
}

class KinetoReader {
 public:
  explicit KinetoReader(Intake& intake) : intake_(&intake) {}

  void OnEvent(std::string_view text) {
    Fields fields;
    if (!Parse(text,
               [&](ondemand::document& event) { fields = ParseFields(event.get_object()); })) {
      intake_->Skip("the event's JSON is damaged");
      return;
    }
    ++(fields.phase.empty() ? other_objects_ : events_);
    if (fields.phase == "M" && Contains(fields.label, "/device:GPU:")) {
      Fail("it is an XLA (TensorFlow or JAX) trace, which Penrose does not read");
    }
    if (fields.category.starts_with(kOwnCategory)) {
      ReadOwnEvent(fields.category, text, ParseDecimal(fields.start, kMicrosecondScale), *intake_);
      return;
    }
    // Other phases, such as flow arrows, only point at work.
    if (fields.phase == "X" || fields.phase == "B" || fields.phase.empty()) OnSpan(fields);
  }

  // Kineto lists the machine's GPUs under one of two keys.
  void OnMember(std::string_view key, std::string_view text) {
    if (key != "deviceProperties" && key != "computeProperties") return;
    Parse(text, [&](ondemand::document& devices) {
      for (ondemand::object device : devices.get_array()) {
        const int64_t id = ParseDecimal(Scalar(device["id"]), 0).value_or(0);
        intake_->AddDevice(id, device["name"]);
      }
    });
  }

  bool is_foreign() const { return events_ == 0 && other_objects_ > 0; }

 private:
  // Mends the text only if the parser refuses it as it is.
  template <typename Visit>
  bool Parse(std::string_view text, const Visit& visit) {
    return TryParse(text, visit) || TryParse(MendJsonValue(text), visit);
  }

  template <typename Visit>
  bool TryParse(std::string_view text, const Visit& visit) {
    padded_.assign(text).append(simdjson::SIMDJSON_PADDING, ' ');
    try {
      ondemand::document document = parser_.iterate(padded_.data(), text.size(), padded_.size());
      visit(document);
      return true;
    } catch (const simdjson::simdjson_error&) {
      return false;
    }
  }

  void OnSpan(const Fields& fields) {
    const std::string category = ToLower(fields.category);
    const bool is_memset = category == "gpu_memset" || category == "memset";
    const bool is_copy = category == "gpu_memcpy" || category == "memcpy";
    if (category != "kernel" && !is_copy && !is_memset) return;

    const std::optional<int64_t> start = ParseDecimal(fields.start, kMicrosecondScale);
    const std::optional<int64_t> duration = ParseDecimal(fields.duration, kMicrosecondScale);
    const Location location{.rank = Identifier(fields.rank, ""),
                            .device = Identifier(fields.device, fields.pid),
                            .process = Identifier(fields.process, ""),
                            .stream = Identifier(fields.stream, fields.tid)};
    if (!start || !duration) {
      intake_->SkipWithoutTime();
    } else if (is_copy || is_memset) {
      intake_->Add(Copy{.kind = is_memset ? CopyKind::kMemset : CopyKindFromName(fields.name),
                        .location = location,
                        .start_ns = *start,
                        .duration_ns = *duration,
                        .bytes = Size(fields.bytes)});
    } else {
      intake_->Add(Kernel{.name = fields.name,
                          .location = location,
                          .start_ns = start,
                          .duration_ns = duration,
                          .grid_blocks = fields.grid_blocks,
                          .block_threads = fields.block_threads,
                          .registers_per_thread = Size(fields.registers),
                          .shared_bytes = Size(fields.shared_bytes)});
    }
  }

  Intake* intake_;
  ondemand::parser parser_;
  std::string padded_;
  int64_t events_ = 0;
  int64_t other_objects_ = 0;
};

}  // namespace

void ReadKineto(Input& input, Intake& intake) {
  KinetoReader reader(intake);
  SplitTraceEvents(input, intake,
                   {.on_event = std::bind_front(&KinetoReader::OnEvent, &reader),
                    .on_member = std::bind_front(&KinetoReader::OnMember, &reader)});
  if (reader.is_foreign()) Fail("it is JSON but not a profiler trace: its objects have no \"ph\"");
}

}  // namespace penrose::trace
