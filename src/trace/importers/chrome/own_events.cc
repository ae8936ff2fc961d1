#include "trace/importers/chrome/own_events.h"

#include <cmath>

#include "common/base/json.h"
#include "trace/model/recording_format.h"

namespace penrose::trace {
namespace {

std::optional<double> NumberAt(const Json& object, std::string_view key) {
  const auto found = object.find(key);
  if (found == object.end() || !found->is_number()) return std::nullopt;
  return found->get<double>();
}

std::optional<int64_t> IntegerAt(const Json& object, std::string_view key) {
  const std::optional<double> number = NumberAt(object, key);
  if (!number || !(std::abs(*number) < 0x1p53)) return std::nullopt;
  return std::llround(*number);
}

}  // namespace

void ReadOwnEvent(std::string_view category, std::string_view text, std::optional<int64_t> start_ns,
                  Intake& intake) {
  const Json event = Json::parse(text, nullptr, false);
  const Json none;
  const Json& arguments = event.contains("args") ? event["args"] : none;
  const std::optional<int64_t> duration_ns = IntegerAt(arguments, "duration_ns");
  if (!start_ns || !duration_ns) {
    intake.SkipWithoutTime();
  } else if (category == kWindowCategory) {
    intake.Add(Window{.process = IntegerAt(arguments, "process").value_or(0),
                      .start_ns = *start_ns,
                      .duration_ns = *duration_ns,
                      .stands_for_ns = IntegerAt(arguments, "stands_for_ns").value_or(0)});
  } else if (category == kReadingCategory) {
    Reading reading{.device = IntegerAt(event, "pid").value_or(0),
                    .start_ns = *start_ns,
                    .duration_ns = *duration_ns};
    VisitNumbers(reading, [&](std::string_view name, std::optional<double>& value) {
      value = NumberAt(arguments, name);
    });
    if (const auto mode = IntegerAt(arguments, "confidential_mode"))
      reading.is_confidential = *mode != 0;
    intake.Add(reading);
  } else {
    intake.Skip("the event is from a later version of Penrose");
  }
}

}  // namespace penrose::trace
