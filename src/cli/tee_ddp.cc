#include <fmt/format.h>

#include <cmath>

#include "cli/output.h"
#include "cli/task_options.h"
#include "cli/tee.h"
#include "cli/traces.h"
#include "cli/training_options.h"
#include "present/text.h"
#include "tee/ddp_report.h"
#include "trace/importers/listing.h"

namespace penrose::cli {
namespace {

constexpr size_t kMostSweepValues = 64;
constexpr double kPlotColumns = 30;

std::vector<double> NumbersIn(std::string_view option, const std::optional<std::string>& list,
                              double least, double most) {
  std::vector<double> numbers;
  if (!list) return numbers;
  for (const std::string& item : SplitList(*list))
    numbers.push_back(NumberWithin(option, item, least, most));
  if (numbers.empty() || numbers.size() > kMostSweepValues)
    Fail<UsageError>("{} takes 1 to {} values", option, kMostSweepValues);
  return numbers;
}

std::vector<tee::Workload> ReadRanks(const std::vector<std::string>& traces) {
  std::vector<trace::ListedFile> files = trace::ListFiles(traces);
  std::vector<tee::Workload> ranks(files.size());
  WarnOfAll(
      trace::ReadListed(files, [&](size_t i) { ranks[i] = tee::ReadWorkload(files[i].path); }));
  std::erase_if(ranks, [](const tee::Workload& rank) { return rank.devices.empty(); });
  for (const tee::Workload& rank : ranks) WarnOfAll(rank.warnings);
  return ranks;
}

std::string CapText(const Json& cap) {
  return cap.is_null() ? "as recorded" : fmt::format("{}", cap.get<double>());
}

void PrintModel(const Json& model) {
  const Json& buckets = model["bucket_bytes"];
  Print("{}: {} of gradients in {}", Printable(TextMember(model, "name")),
        FormatBytes(model["gradient_bytes"]), Count(std::ssize(buckets), "bucket"));
  if (buckets.size() <= 8) {
    const bool has_elements = !model["bucket_elements"].is_null();
    const std::vector<int64_t> sizes = has_elements ? model["bucket_elements"] : buckets;
    Print(" ({} {})", fmt::join(sizes, ", "), has_elements ? "elements" : "bytes");
  }
  Print(".\nCompute takes {} ({}). The link carries {}/s.\n", FormatTime(model["compute_ns"]),
        TextMember(model, "compute_source"),
        FormatBytes(1e9 * model["link_gb_per_s"].get<double>()));
  if (!model["recorded_gpus"].is_null()) {
    Print("A recorded iteration took {} on {}.\n", FormatTime(model["recorded_iteration_ns"]),
          Count(model["recorded_gpus"], "GPU"));
  }
}

void PrintSweep(const Json& report) {
  PrintModel(report["model"]);
  const auto slowdown = [](const Json& setting) { return setting["slowdown"].get<double>(); };
  const double worst = slowdown(*std::ranges::max_element(report["sweep"], {}, slowdown));
  present::TextTable table(">>>>>>><");
  table.Add({"GPUs", "bucket_cap_mb", "Buckets", "Ring steps", "Ordinary", "Confidential",
             "Slowdown", ""});
  for (const Json& setting : report["sweep"]) {
    table.Add(
        {setting["gpus"].dump(), CapText(setting["bucket_cap_mb"]), setting["buckets"].dump(),
         std::to_string(2 * setting["all_gather_steps"].get<int64_t>()),
         FormatTime(setting["ordinary_ns"]), FormatTime(setting["secure_ns"]),
         FormatRatio(setting["slowdown"]),
         std::string(std::max(std::lround(kPlotColumns * slowdown(setting) / worst), 1L), '#')});
  }
  Print("\n{}\n", table.ToText());
  for (const Json& advice : report["recommendations"]) {
    Print("On {}, {}\n", Count(advice["gpus"], "GPU"),
          advice["is_current"] == true
              ? fmt::format("keep the current buckets: {}.", FormatRatio(advice["slowdown"]))
              : fmt::format("set bucket_cap_mb={}: {} in place of {}.",
                            CapText(advice["bucket_cap_mb"]), FormatRatio(advice["slowdown"]),
                            FormatRatio(advice["current_slowdown"])));
  }
  Print("\n{}\nPreset {}: {}\n", TextMember(report, "note"),
        Printable(TextMember(report["preset"], "name")),
        Printable(TextMember(report["preset"]["ring"], "source")));
}

struct TeeDdp {
  std::vector<std::string> traces;
  TrainingOptions options;
  std::optional<std::string> gpus;
  std::optional<std::string> caps;
  std::string preset = "h200";
  std::string html;
  bool json = false;

  void Declare(Command command) {
    command.Arguments("TRACE", traces, false, "PyTorch traces of one job's ranks, or their folder");
    options.Declare(command);
    command.Option("--gpus", "LIST", gpus, "The numbers of GPUs to try (default 2,4,8)");
    command.Option("--bucket-cap-mb", "LIST", caps,
                   "The caps to try (default: 25, doubling until one bucket holds all)");
    command.Option("--preset", "NAME", preset, kPresetHelp);
    command.Option("--html", "FILE", html, "Also write a page with a plot");
    command.JsonFlag(json);
  }

  tee::Sweep ToSweep() const {
    tee::Sweep sweep{.caps_mb = NumbersIn("--bucket-cap-mb", caps, 0.001, 1e7)};
    for (const double count : NumbersIn("--gpus", gpus, 1, 1e6)) {
      if (count != std::floor(count)) Fail<UsageError>("--gpus takes whole numbers, not {}", count);
      sweep.gpus.push_back(std::llround(count));
    }
    return sweep;
  }

  void Run() const {
    if (traces.empty() != options.has_source())
      Fail<UsageError>("give traces, --model or --parameters, and only one of them");
    RequireReplaceable("--html", html, PageOutput());
    const tee::Sweep sweep = ToSweep();
    const tee::Preset costs = tee::LoadPreset(preset);
    const tee::Training training =
        traces.empty() ? options.Load() : options.ApplyTo(TracedTraining(ReadRanks(traces), costs));
    const Json report = SweepTraining(training, costs, sweep);
    if (!html.empty()) WriteFile(html, tee::RenderSweep(report));
    json ? Write(ToText(report)) : PrintSweep(report);
  }
};

}  // namespace

void AddTeeDdp(Command group) {
  group.Add<TeeDdp>("ddp", "Model data-parallel training, and recommend a bucket size");
}

}  // namespace penrose::cli
