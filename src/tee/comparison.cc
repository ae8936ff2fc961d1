#include "tee/comparison.h"

#include <map>

#include "common/base/text.h"
#include "tee/description.h"
#include "tee/matching.h"
#include "tee/split.h"

namespace penrose::tee {
namespace {

// Indexed by Work.
constexpr std::array<std::string_view, 8> kWorkNames = {
    "kernel", "collective", "host_to_device", "device_to_host",
    "peer",   "local",      "memset",         "migration"};

Json DescribeCopies(const Pair& pair) {
  struct Sums {
    int64_t copies = 0;
    int64_t as_managed = 0;
    double bytes = 0;
    int64_t off_ns = 0;
    int64_t on_ns = 0;
  };
  std::map<Work, Sums> by_work;
  for (size_t device = 0; device < pair.on.devices.size(); ++device) {
    for (const Operation& copy : pair.on.devices[device]) {
      if (copy.is_kernel() || copy.work == Work::kMemset || !copy.original) continue;
      const Operation& original = pair.off.devices.at(device).at(*copy.original);
      Sums& sums = by_work[copy.work];
      ++sums.copies;
      sums.as_managed += copy.is_managed && !original.is_managed ? 1 : 0;
      sums.bytes += static_cast<double>(copy.bytes);
      sums.off_ns += original.duration_ns();
      sums.on_ns += copy.duration_ns();
    }
  }
  Json rows = Json::array();
  for (const auto& [work, sums] : by_work) {
    rows.push_back({{"direction", kWorkNames.at(static_cast<size_t>(work))},
                    {"copies", sums.copies},
                    {"recorded_as_managed", sums.as_managed},
                    {"bytes", static_cast<int64_t>(std::min(sums.bytes, 0x1p62))},
                    {"off_ns", sums.off_ns},
                    {"on_ns", sums.on_ns}});
  }
  return rows;
}

}  // namespace

Pair::Pair(Workload ordinary, Workload secure) : off(std::move(ordinary)), on(std::move(secure)) {
  Match(off, on);
}

std::vector<std::string> Pair::Warnings() const {
  std::vector<std::string> warnings = off.warnings;
  warnings.insert(warnings.end(), on.warnings.begin(), on.warnings.end());
  const auto warn = [&](std::string_view text) {
    warnings.push_back(fmt::format("{} and {}: {}", off.file, on.file, text));
  };
  const int64_t matched = CountMatched(on);
  if (matched < std::max(CountMatchable(off), CountMatchable(on))) {
    warn(fmt::format(
        "the work differs, so not all of the difference is confidential mode's: only "
        "the first has {}, and only the second {}",
        Count(CountMatchable(off) - matched, "operation"), CountMatchable(on) - matched));
  }
  if (off.gpu != on.gpu && !off.gpu.empty() && !on.gpu.empty())
    warn(fmt::format("the GPUs differ: {} and {}", off.gpu, on.gpu));
  if (off.is_confidential || (off.CountManaged() > 0 && on.CountManaged() == 0))
    warn("the first looks like the run in confidential mode; the order is OFF ON");
  return warnings;
}

Json Compare(const Pair& pair) {
  const Totals off = pair.off.Sum();
  const Totals on = pair.on.Sum();
  const int64_t matched = CountMatched(pair.on);
  Json json = NewDocument("penrose-tee-comparison", 1);
  json.update({{"off", DescribeRun(pair.off)},
               {"on", DescribeRun(pair.on)},
               {"slowdown", SlowdownOf(off, on)},
               {"added_ns", on.span_ns - off.span_ns},
               {"parts", SplitIntoParts(pair.off, pair.on)},
               {"matched_copies", DescribeCopies(pair)},
               {"operations",
                {{"matched", matched},
                 {"only_off", CountMatchable(pair.off) - matched},
                 {"only_on", CountMatchable(pair.on) - matched}}},
               {"warnings", pair.Warnings()}});
  return json;
}

}  // namespace penrose::tee
