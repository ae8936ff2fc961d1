#include "analyze/inspection.h"

#include "common/base/text.h"
#include "present/table.h"
#include "present/text.h"
#include "trace/kernels/kernel_class.h"

namespace penrose::analyze {
namespace {

std::vector<Inspection::ClassTotals> InspectClasses(const trace::Summary& summary) {
  std::map<std::string_view, trace::Summary::NameTotals> by_class;
  for (size_t id = 0; id < summary.names().size(); ++id) {
    auto& totals = by_class[NameOf(Classify(trace::ParseKernelName(summary.names()[id])))];
    totals.launches += summary.by_name()[id].launches;
    totals.duration_ns += summary.by_name()[id].duration_ns;
  }
  std::vector<Inspection::ClassTotals> classes;
  for (const auto& [name, totals] : by_class) {
    classes.push_back({name, totals.launches});
    if (summary.kernel_ns()) classes.back().kernel_ns = totals.duration_ns;
  }
  std::ranges::stable_sort(classes, std::greater(), [](const Inspection::ClassTotals& totals) {
    return std::pair(totals.kernel_ns, totals.kernels);
  });
  return classes;
}

// In JSON a class is under its name, and has no share.
present::Table<Inspection::ClassTotals> InspectedClassTable(const Inspection& inspection) {
  using Row = Inspection::ClassTotals;
  const auto total_ns = static_cast<double>(inspection.kernel_ns.value_or(0));
  const auto share_of = [total_ns](const Row& row) {
    return total_ns > 0 ? Json(static_cast<double>(row.kernel_ns.value_or(0)) / total_ns) : Json();
  };
  return present::Table<Row>()
      .Add("name", "Class", &Row::name)
      .DisplayOnly()
      .Add("kernels", "Kernels", &Row::kernels)
      .Add("kernel_ns", "", &Row::kernel_ns)
      .Add("share", "Kernel time", share_of, present::Unit::kShare)
      .DisplayOnly();
}

// An object that has each row under its name.
template <typename Row>
Json RowsByName(const present::Table<Row>& table, const std::vector<Row>& rows) {
  Json object = Json::object();
  for (const Row& row : rows) object[row.name] = table.ToJson(row);
  return object;
}

}  // namespace

Inspection Inspect(const trace::Summary& summary, const trace::ReadOutcome& outcome) {
  Inspection inspection{.format = outcome.format,
                        .kernels = summary.kernels(),
                        .distinct_names = summary.names().size(),
                        .kernel_ns = summary.kernel_ns(),
                        .copies = summary.copies(),
                        .memsets = summary.memsets(),
                        .skipped = outcome.skipped_total(),
                        .is_partial = outcome.partial(),
                        .warnings = outcome.Warnings(),
                        .classes = InspectClasses(summary)};
  for (const auto& [id, name] : summary.devices())
    inspection.devices.push_back({id, name.empty() ? std::nullopt : std::optional(name)});
  for (size_t i = 0; i < trace::kCounterNames.size(); ++i) {
    const auto& [kernels, sum_percent] = summary.counters().at(i);
    if (kernels == 0) continue;
    inspection.counters.push_back(
        {trace::kCounterNames.at(i), kernels, sum_percent / static_cast<double>(kernels)});
  }
  return inspection;
}

Json InspectionToJson(const Inspection& inspection) {
  const auto devices = present::Table<Inspection::Device>()
                           .Add("id", "", &Inspection::Device::id)
                           .Add("name", "", &Inspection::Device::name);
  const auto counters = present::Table<Inspection::Counter>()
                            .Add("kernels", "", &Inspection::Counter::kernels)
                            .Add("mean_percent", "", &Inspection::Counter::mean_percent);
  return present::Table<Inspection>()
      .Add("format", "", &Inspection::format)
      .Add("kernels", "", &Inspection::kernels)
      .Add("distinct_names", "", &Inspection::distinct_names)
      .Add("kernel_ns", "", &Inspection::kernel_ns)
      .Add("copies", "", &Inspection::copies)
      .Add("memsets", "", &Inspection::memsets)
      .Add("skipped", "", &Inspection::skipped)
      .Add("partial", "", &Inspection::is_partial)
      .Add("warnings", "", &Inspection::warnings)
      .Nest("devices", &Inspection::devices, devices)
      .Add("classes", "",
           [](const Inspection& row) { return RowsByName(InspectedClassTable(row), row.classes); })
      .Add("counters", "",
           [&](const Inspection& row) { return RowsByName(counters, row.counters); })
      .ToJson(inspection);
}

std::string InspectionToText(const Inspection& inspection) {
  const std::optional<int64_t> kernel_ns = inspection.kernel_ns;
  present::TextTable lines("<<");
  lines.Add({"Format", inspection.format + (inspection.is_partial ? " (partial)" : "")});
  lines.Add({"Kernels", std::to_string(inspection.kernels)});
  lines.Add({"Distinct names", std::to_string(inspection.distinct_names)});
  lines.Add({"Kernel time",
             kernel_ns ? fmt::format("{} ({} ns)",
                                     FormatNanoseconds(static_cast<double>(*kernel_ns)), *kernel_ns)
                       : "not recorded"});
  lines.Add({"Copies", std::to_string(inspection.copies)});
  lines.Add({"Skipped", std::to_string(inspection.skipped)});
  for (const auto& [id, name] : inspection.devices)
    lines.Add({fmt::format("Device {}", id), name.value_or("name not recorded")});
  for (const auto& [name, kernels, mean_percent] : inspection.counters) {
    lines.Add({fmt::format("Counter {}", name),
               fmt::format("{:.1f}% on average over {}", mean_percent, Count(kernels, "kernel"))});
  }
  return present::JoinSections(
      {lines.ToText(), InspectedClassTable(inspection).ToText(inspection.classes)});
}

}  // namespace penrose::analyze
