#include "cli/live_output.h"

#include "common/base/text.h"
#include "fleet/profile/layout_json.h"

namespace penrose::cli {

Json ProfileToJson(const profile::Layout& layout, const profile::Profile& slots) {
  if (slots.size() != layout.slots()) Fail("a profile is not in the task's layout");
  Json histograms;
  for (const profile::Histogram& histogram : layout.histograms()) {
    Json& entry = histograms[histogram.name] = DescribeHistogram(histogram);
    for (const int64_t slot : histogram.In(slots))
      entry["share"].push_back(histogram.ToReports(slot));
    entry["slots"] = histogram.In(slots);
  }
  return histograms;
}

std::string DescribeProcesses(const Json& processes) {
  std::string text;
  for (const Json& process : processes) {
    const int64_t windows = IntegerMember(process, "windows");
    text += fmt::format(
        "Process {} ({}){}", process.at("pid").is_null() ? "?" : process["pid"].dump(),
        Excerpt(TextMember(process, "command")), process.at("private") == true ? ", private" : "");
    text += windows == 0
                ? ": no window\n"
                : fmt::format(": {} in {} of {} in all\n",
                              Count(IntegerMember(process, "kernels"), "kernel"),
                              Count(windows, "window"), FormatNanoseconds(process.at("traced_ns")));
    if (!process.at("dormant").is_null()) {
      text += fmt::format("  not traced{}: {}\n", windows > 0 ? " further" : "",
                          Printable(TextMember(process, "dormant")));
    }
    if (process.at("ended_in_window") == true)
      text += "  it ended in mid-window, whose last records are missing\n";
    for (const auto& [reason, count] : process.at("lost").items())
      text += fmt::format("  lost {}: {}\n", Count(count, "record"), Printable(reason));
  }
  return text;
}

}  // namespace penrose::cli
