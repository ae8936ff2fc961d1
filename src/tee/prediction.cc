#include "tee/prediction.h"

#include <cmath>
#include <map>

#include "common/base/text.h"
#include "tee/description.h"
#include "tee/replay.h"
#include "tee/split.h"

namespace penrose::tee {
namespace {

// Advice that saves a smaller share of the span is not given.
constexpr double kLeastSaving = 0.005;
constexpr double kLeastTrafficBytes = 100e3;

struct Lever {
  std::string_view part;
  std::string advice;
  // The costs once it is pulled all the way.
  Preset preset;
  Copying copying = Copying::kHoldsHost;
};

bool UsesUnifiedMemory(const Workload& workload) {
  return workload.has_migrations() || workload.allocates_managed;
}

int64_t CountExchanges(const Workload& workload) {
  return workload.CountOf(Work::kCollective) + workload.CountOf(Work::kToPeer);
}

// The total, and the size that moves most bytes if it recurs. Empty if there is too little to cut.
std::string DescribeTraffic(const Workload& workload, Work work) {
  std::map<int64_t, int64_t> by_size;
  double total = 0;
  for (const Timeline& device : workload.devices) {
    for (const Operation& copy : device) {
      if (copy.work != work) continue;
      ++by_size[copy.bytes];
      total += static_cast<double>(copy.bytes);
    }
  }
  if (total < kLeastTrafficBytes) return "";
  const auto [bytes, count] = *std::ranges::max_element(by_size, {}, [](const auto& entry) {
    return static_cast<double>(entry.first) * static_cast<double>(entry.second);
  });
  if (count < 10) return FormatBytes(total);
  return fmt::format("{}, with {} copies of {}", FormatBytes(total), count,
                     FormatBytes(static_cast<double>(bytes)));
}

std::vector<Lever> LeversOf(const Workload& workload, const Preset& preset) {
  std::vector<Lever> levers;
  const auto add = [&](std::string_view part, std::string advice) -> Lever& {
    return levers.emplace_back(Lever{part, std::move(advice), preset});
  };
  if (const std::string sent = DescribeTraffic(workload, Work::kToDevice); !sent.empty()) {
    add("copies",
        fmt::format("Send less to the GPU ({}): keep what does not change there, and send narrower "
                    "types. Pinning memory does not help in confidential mode.",
                    sent))
        .preset.to_device = {};
  }
  if (const std::string back = DescribeTraffic(workload, Work::kToHost); !back.empty()) {
    add("copies",
        fmt::format("Fetch less from the GPU ({}): reduce or filter results there.", back))
        .preset.to_host = {};
  }
  add("copies",
      "Issue copies from a thread of their own: in confidential mode an asynchronous copy holds up "
      "the thread that launches kernels.")
      .copying = Copying::kInBackground;
  const int64_t launches =
      workload.CountIf([](const Operation& operation) { return operation.issue.has_own_launch; });
  Lever& graphs = add("launches", fmt::format("Make fewer launches (now {}): capture them in CUDA "
                                              "graphs, or fuse kernels.",
                                              launches));
  graphs.preset.launch_ns = graphs.preset.queued_ns = 0;
  add("launches",
      "Call the driver less between kernels: synchronise less often, reuse allocations, and batch "
      "small copies.")
      .preset.call_ns = 0;
  add("collectives",
      fmt::format("Make the exchanges between GPUs (now {}) fewer and smaller. For data-parallel "
                  "training, `penrose tee ddp` finds a bucket size.",
                  CountExchanges(workload)))
      .preset.ring = {};
  return levers;
}

Json Advise(const Workload& workload, const Preset& preset, int64_t span_ns) {
  std::vector<Json> rows;
  for (const Lever& lever : LeversOf(workload, preset)) {
    const int64_t saved = span_ns - Replay(workload, lever.preset, lever.copying).Sum().span_ns;
    if (static_cast<double>(saved) > kLeastSaving * static_cast<double>(span_ns))
      rows.push_back({{"part", lever.part}, {"saves_ns", saved}, {"text", lever.advice}});
  }
  std::ranges::stable_sort(rows, std::greater(),
                           [](const Json& row) { return row["saves_ns"].get<int64_t>(); });
  if (UsesUnifiedMemory(workload)) {
    rows.insert(rows.begin(),
                Json{{"part", "unified_memory"},
                     {"saves_ns", nullptr},
                     {"text", "Replace unified memory with explicit copies, or prefetch it."}});
  }
  return rows;
}

// The host's own work varies between runs, and in a confidential virtual machine. No measured pair
// has asynchronous copies, so the low end does without their hold on the host.
Json RangeOf(const Workload& workload, const Preset& preset, const Json& parts) {
  const double spread_ns = (preset.host_spread * parts["idle"]["off_ns"].get<double>()) +
                           (preset.kernel_spread * parts["kernels"]["off_ns"].get<double>());
  const auto bound = [&](int side) {
    Totals totals = Replay(workload, preset.WithCostsTimes(std::pow(preset.cost_spread, side)),
                           side < 0 ? Copying::kInBackground : Copying::kHoldsHost)
                        .Sum();
    totals.span_ns += side * std::llround(spread_ns);
    totals.kernel_ns +=
        side * std::llround(preset.kernel_spread * static_cast<double>(totals.kernel_ns));
    return DescribeTotals(totals);
  };
  return {{"low", bound(-1)}, {"high", bound(1)}};
}

// While copies hold up the host, its own work stops overlapping with the device's, and looks idle.
void ChargeHoldToCopies(int64_t held_ns, Json& parts) {
  const int64_t moved =
      std::max<int64_t>(std::min(held_ns, parts["idle"]["added_ns"].get<int64_t>()), 0);
  for (const char* key : {"on_ns", "added_ns"}) {
    parts["idle"][key] = parts["idle"][key].get<int64_t>() - moved;
    parts["copies"][key] = parts["copies"][key].get<int64_t>() + moved;
  }
}

std::vector<std::string> CaveatsOf(const Workload& workload, const Preset& preset,
                                   int64_t held_ns) {
  std::vector<std::string> caveats;
  if (static_cast<double>(held_ns) > kLeastSaving * static_cast<double>(workload.Sum().span_ns)) {
    caveats.push_back(fmt::format(
        "{} of the cost assumes that asynchronous copies hold up the host, which no measured "
        "pair checks. The low end of the range does without it.",
        FormatNanoseconds(static_cast<double>(held_ns))));
  }
  if (!workload.has_host_calls) {
    caveats.emplace_back(
        "The trace has no CUDA calls, so the host's waits are inferred from gaps. An SQLite export "
        "or a PyTorch trace has them.");
  }
  if (workload.CountIf([](const Operation& any) { return any.correlation.has_value(); }) == 0)
    caveats.emplace_back(
        "It has no correlation ids either, so synchronisations and allocations are not charged.");
  if (!Contains(ToLower(workload.gpu), preset.name) &&
      !Contains(preset.description, workload.gpu)) {
    caveats.push_back(
        fmt::format("It ran on {}. Its own times are kept, and only the added costs "
                    "are the preset's.",
                    workload.gpu));
  }
  const int64_t unsized = workload.CountIf([](const Operation& operation) {
    return operation.bytes == 0 && operation.work == Work::kCollective;
  });
  if (unsized > 0) {
    caveats.push_back(
        fmt::format("The trace gives no size for {}, so no cost is charged for each "
                    "of their bytes.",
                    Count(unsized, "collective")));
  }
  const auto is_sized = [](const Operation& copy) { return copy.is_host_copy() && copy.bytes > 0; };
  if (workload.CountIf(&Operation::is_host_copy) > 0 && workload.CountIf(is_sized) == 0)
    caveats.emplace_back("No copy to or from the host has a size, so all are taken to be tiny.");
  return caveats;
}

}  // namespace

std::string PresetFor(const Workload& workload) {
  const std::string gpu = ToLower(workload.gpu);
  if (Contains(gpu, "b200") || Contains(gpu, "b300")) return "b300";
  return Contains(gpu, "h200") || CountExchanges(workload) > 0 ? "h200" : "h100";
}

std::string WhyUnpredictable(const Workload& workload) {
  if (workload.is_confidential) return "it was recorded in confidential mode already";
  if (UsesUnifiedMemory(workload)) {
    return "it uses unified memory, whose page faults made measured programs between 1.1 and 250 "
           "times as slow, and an ordinary trace does not tell which";
  }
  if (workload.CountManaged() > 0) {
    return "it copies managed memory, so either it uses unified memory or it was recorded in "
           "confidential mode already";
  }
  return "";
}

Json Predict(const Workload& workload, const Preset& preset) {
  const Workload on = Replay(workload, preset);
  const Totals totals = on.Sum();
  const int64_t held_ns =
      totals.span_ns - Replay(workload, preset, Copying::kInBackground).Sum().span_ns;
  const std::string reason = WhyUnpredictable(workload);
  Json json = NewDocument("penrose-tee-prediction", 1);
  json.update({{"off", DescribeRun(workload)},
               {"preset", preset.ToJson()},
               {"predictable", reason.empty()},
               {"reason", reason.empty() ? Json() : Json(reason)},
               {"predicted", DescribeTotals(totals)},
               {"slowdown", SlowdownOf(workload.Sum(), totals)},
               {"added_ns", nullptr},
               {"parts", nullptr},
               {"range", nullptr},
               {"advice", Json::array()},
               {"caveats", CaveatsOf(workload, preset, held_ns)},
               {"warnings", workload.warnings}});
  if (reason.empty()) {
    json["added_ns"] = totals.span_ns - workload.Sum().span_ns;
    json["parts"] = SplitIntoParts(workload, on);
    ChargeHoldToCopies(held_ns, json["parts"]);
    json["range"] = RangeOf(workload, preset, json["parts"]);
  } else {
    for (const char* key : {"predicted", "slowdown"}) {
      for (Json& figure : json[key]) figure = nullptr;
    }
  }
  if (reason.empty() || UsesUnifiedMemory(workload))
    json["advice"] = Advise(workload, preset, totals.span_ns);
  return json;
}

}  // namespace penrose::tee
