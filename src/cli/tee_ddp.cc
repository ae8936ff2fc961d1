#include <cmath>

#include "cli/output.h"
#include "cli/task_options.h"
#include "cli/tee.h"
#include "cli/traces.h"
#include "cli/training_options.h"
#include "tee/report/report.h"
#include "trace/importers/listing.h"

namespace penrose::cli {
namespace {

constexpr size_t kMostListedValues = 64;

std::vector<double> NumbersIn(std::string_view option, const std::optional<std::string>& list,
                              double least, double most) {
  std::vector<double> numbers;
  if (!list) return numbers;
  for (const std::string& item : SplitList(*list))
    numbers.push_back(NumberWithin(option, item, least, most));
  if (numbers.empty() || numbers.size() > kMostListedValues)
    Fail<UsageError>("{} takes 1 to {} values", option, kMostListedValues);
  return numbers;
}

std::vector<tee::Workload> ReadRanks(const std::vector<std::string>& traces) {
  std::vector<trace::ListedFile> files = trace::ListFiles(traces);
  std::vector<tee::Workload> ranks(files.size());
  WarnOfAll(trace::ReadListed(files, [&](size_t i) { ranks[i] = tee::ReadWorkload(files[i]); }));
  std::erase_if(ranks, [](const tee::Workload& rank) { return rank.devices.empty(); });
  for (const tee::Workload& rank : ranks) WarnOfAll(rank.warnings);
  return ranks;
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
    command.Option("--html", "FILE", html, kPageHelp);
    command.JsonFlag(json);
  }

  tee::SettingsToTry ToSettings() const {
    tee::SettingsToTry settings{.caps_mb = NumbersIn("--bucket-cap-mb", caps, 0.001, 1e7)};
    for (const double count : NumbersIn("--gpus", gpus, 1, 1e6)) {
      if (count != std::floor(count)) Fail<UsageError>("--gpus takes whole numbers, not {}", count);
      settings.gpus.push_back(std::llround(count));
    }
    return settings;
  }

  void Run() const {
    if (traces.empty() != options.has_source())
      Fail<UsageError>("give traces, --model or --parameters, and only one of them");
    RequireOneOnStandardOutput(json, {{"--html", html}});
    RequireReplaceable("--html", html, PageOutput());
    const tee::SettingsToTry settings = ToSettings();
    const tee::Preset costs = tee::LoadPreset(preset);
    const tee::Training training =
        traces.empty() ? options.Load() : options.ApplyTo(TracedTraining(ReadRanks(traces), costs));
    const tee::BucketSearch search = SearchBuckets(training, costs, settings);
    if (!html.empty()) WriteOutput(html, ToPage(search));
    if (html != "-") Write(json ? ToText(ToJson(search)) : ToText(search));
  }
};

}  // namespace

void AddTeeDdp(Command group) {
  group.Add<TeeDdp>("ddp", "Model data-parallel training, and recommend a bucket size");
}

}  // namespace penrose::cli
