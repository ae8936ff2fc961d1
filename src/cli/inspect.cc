#include "cli/commands.h"
#include "cli/output.h"
#include "cli/traces.h"
#include "common/base/json.h"
#include "common/base/text.h"
#include "present/text.h"
#include "trace/importers/reader.h"
#include "trace/kernels/kernel_class.h"
#include "trace/model/summary.h"

namespace penrose::cli {
namespace {

using ClassTotals = std::pair<std::string_view, trace::Summary::NameTotals>;

// Most time first.
std::vector<ClassTotals> TotalsByClass(const trace::Summary& summary) {
  std::map<std::string_view, trace::Summary::NameTotals> by_class;
  for (size_t id = 0; id < summary.names().size(); ++id) {
    auto& totals = by_class[NameOf(Classify(trace::ParseKernelName(summary.names()[id])))];
    totals.launches += summary.by_name()[id].launches;
    totals.duration_ns += summary.by_name()[id].duration_ns;
  }
  std::vector<ClassTotals> sorted(by_class.begin(), by_class.end());
  std::ranges::stable_sort(sorted, std::greater(), [](const ClassTotals& entry) {
    return std::pair(entry.second.duration_ns, entry.second.launches);
  });
  return sorted;
}

double Mean(const trace::Summary::CounterTotals& counter) {
  return counter.sum_percent / static_cast<double>(counter.kernels);
}

Json ToJson(const trace::Summary& summary, const trace::ReadOutcome& outcome) {
  const std::optional<int64_t> kernel_ns = summary.kernel_ns();
  Json json = {{"format", outcome.format},
               {"kernels", summary.kernels()},
               {"distinct_names", summary.names().size()},
               {"kernel_ns", kernel_ns ? Json(*kernel_ns) : Json()},
               {"copies", summary.copies()},
               {"memsets", summary.memsets()},
               {"skipped", outcome.skipped_total()},
               {"partial", outcome.partial()},
               {"warnings", outcome.Warnings()},
               {"devices", Json::array()},
               {"classes", Json::object()},
               {"counters", Json::object()}};
  for (const auto& [id, name] : summary.devices()) {
    json["devices"].push_back({{"id", id}, {"name", name.empty() ? Json() : Json(name)}});
  }
  for (const auto& [name, totals] : TotalsByClass(summary)) {
    json["classes"][name] = {{"kernels", totals.launches},
                             {"kernel_ns", kernel_ns ? Json(totals.duration_ns) : Json()}};
  }
  for (size_t i = 0; i < trace::kCounterNames.size(); ++i) {
    const auto& counter = summary.counters().at(i);
    if (counter.kernels > 0) {
      json["counters"][trace::kCounterNames.at(i)] = {{"kernels", counter.kernels},
                                                      {"mean_percent", Mean(counter)}};
    }
  }
  return json;
}

void PrintTotals(const trace::Summary& summary, const trace::ReadOutcome& outcome) {
  const std::optional<int64_t> kernel_ns = summary.kernel_ns();
  present::TextTable table("<<");
  table.Add({"Format", outcome.format + (outcome.partial() ? " (partial)" : "")});
  table.Add({"Kernels", std::to_string(summary.kernels())});
  table.Add({"Distinct names", std::to_string(summary.names().size())});
  table.Add({"Kernel time",
             kernel_ns ? fmt::format("{} ({} ns)",
                                     FormatNanoseconds(static_cast<double>(*kernel_ns)), *kernel_ns)
                       : "not recorded"});
  table.Add({"Copies", std::to_string(summary.copies())});
  table.Add({"Skipped", std::to_string(outcome.skipped_total())});
  for (const auto& [id, name] : summary.devices()) {
    table.Add({fmt::format("Device {}", id), name.empty() ? "name not recorded" : name});
  }
  for (size_t i = 0; i < trace::kCounterNames.size(); ++i) {
    const auto& counter = summary.counters().at(i);
    if (counter.kernels == 0) continue;
    table.Add({fmt::format("Counter {}", trace::kCounterNames.at(i)),
               fmt::format("{:.1f}% on average over {}", Mean(counter),
                           Count(counter.kernels, "kernel"))});
  }
  Write(table.ToText());
}

void PrintClasses(const trace::Summary& summary) {
  const auto total_ns = static_cast<double>(summary.kernel_ns().value_or(0));
  present::TextTable table("<>>");
  table.Add({"Class", "Kernels", total_ns > 0 ? "Kernel time" : ""});
  for (const auto& [name, totals] : TotalsByClass(summary)) {
    table.Add(
        {std::string(name), std::to_string(totals.launches),
         total_ns > 0 ? FormatShare(static_cast<double>(totals.duration_ns) / total_ns) : ""});
  }
  Write("\n");
  Write(table.ToText());
}

struct Inspect {
  std::string file;
  bool json = false;

  void Declare(Command command) {
    command.Argument("TRACE", file, "A trace file, or - for standard input");
    command.JsonFlag(json);
  }

  void Run() const {
    trace::Summary summary;
    const trace::ReadOutcome outcome = trace::ReadTrace(file, summary);
    WarnAbout(file, outcome);
    if (summary.kernels() == 0) Warn(fmt::format("{}: {}", file, kNoKernels));
    if (json) {
      Write(ToText(ToJson(summary, outcome)));
      return;
    }
    PrintTotals(summary, outcome);
    if (summary.kernels() > 0) PrintClasses(summary);
  }
};

}  // namespace

void AddInspect(Command root) { root.Add<Inspect>("inspect", "Show what a trace file holds"); }

}  // namespace penrose::cli
