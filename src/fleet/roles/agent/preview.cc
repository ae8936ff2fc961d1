#include "fleet/roles/agent/preview.h"

#include "common/base/text.h"
#include "fleet/profile/profile_output.h"
#include "fleet/protocol/report.h"
#include "present/value.h"

namespace penrose::agent {
namespace {

size_t ReportBytes(const protocol::TaskParameters& task) {
  return protocol::BlankReport(task).Encode().size();
}

// What the aggregator can read, as names and values. A value that needs a real task is null.
std::vector<std::pair<std::string, Json>> VisibleFields(const Preview& preview) {
  return {{"task", preview.task ? Json(ToHex(*preview.task)) : Json()},
          {"period", present::ToValue(preview.period)},
          {"gpu", preview.observation.gpu.name()},
          {"fingerprint", ToHex(preview.observation.fingerprint.Encode())}};
}

}  // namespace

Json PreviewToJson(const Preview& preview) {
  const profile::Layout& layout = *preview.parameters.layout;
  Json visible;
  for (const auto& [name, value] : VisibleFields(preview)) visible[name] = value;
  return {{"report_bytes", ReportBytes(preview.parameters)},
          {"visible", visible},
          {"layout", layout.name()},
          {"histograms", ProfileToJson(layout, preview.observation.profile)}};
}

std::string PreviewToText(const Preview& preview) {
  const protocol::TaskParameters& task = preview.parameters;
  std::string text =
      fmt::format("A report of {} bytes would leave this machine. Nothing has been sent.\n\n",
                  ReportBytes(task));
  if (task.needs_tokens)
    text += "The issuer would see your enrolment ask for a token, but not the token.\n";
  text += fmt::format(
      "The relay would see your address, the time and the size.\n\n"
      "The aggregator would see the format's version, a random report id, {}and:\n",
      task.needs_tokens ? "the token, " : "");
  for (const auto& [name, value] : VisibleFields(preview)) {
    text += fmt::format(
        "  {:<12} {}\n", name,
        value.is_null() ? "(give --dir)" : present::ValueToText(value, present::Unit::kSentence));
  }
  if (task.has_helper()) {
    text += fmt::format("The helper would see the report's id, {}and the period.\n",
                        task.needs_tokens ? "the token, " : "");
  }
  text += fmt::format("\nEncrypted, for the collector to read only in a {}sum of at least {}:\n",
                      task.guarantee ? "noised " : "", Count(task.min_cohort, "report"));
  if (task.has_ladder()) {
    text += fmt::format(
        "(Its classes and its traced time go into a second sum too, under the application's name. "
        "An\n"
        "agent lets a few of those wait up to {} periods for more reports, and the aggregator sees "
        "which.)\n",
        protocol::kLadder.back().periods);
  }
  if (task.scheme->steps > 0)
    text += fmt::format("(Shares are rounded to {}ths at random.)\n", task.scheme->steps);
  if (!task.guarantee)
    text += "(A histogram that the others in that sum did not measure is not hidden by them.)\n";
  return text + ProfileToText(*task.layout, preview.observation.profile);
}

}  // namespace penrose::agent
