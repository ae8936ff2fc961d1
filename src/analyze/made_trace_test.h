#pragma once

#include <fmt/format.h>

#include "analyze/report/report.h"
#include "support/fixtures.h"

namespace penrose::analyze {

inline Options SmallShards(size_t threads = 1) {
  return {.threads = threads,
          .scratch = std::filesystem::temp_directory_path(),
          .piece_size = {.bytes = 30'000, .rows = 700},
          .run_records = 40,
          .slice_records = 1,
          .unspilled_bytes = 5000};
}

inline Report ReportOn(const std::vector<std::string>& paths,
                       const Options& options = {.scratch = "/tmp"}) {
  LoneTeam team;
  const std::optional<Analysis> analysis = Analyze(paths, options, team);
  return analysis ? MakeReport(*analysis) : Report();
}

// A synthetic PyTorch trace. Times are microseconds.
struct MadeTrace {
  void Add(std::string_view category, std::string_view name, int64_t start, int64_t duration,
           std::string_view arguments = "", int64_t thread = 7) {
    events.push_back(fmt::format(
        R"({{"ph": "X", "cat": "{}", "name": "{}", "tid": {}, "ts": {}, "dur": {}, "args": {{{}}}}})",
        category, name, thread, start, duration, arguments));
  }
  // These put work at `now`, and move that on.
  void Kernel(std::string_view name, int64_t duration, std::string_view arguments = "") {
    Add("kernel", name, std::exchange(now, now + duration + 1), duration, arguments);
  }
  void Upload(int64_t bytes, int64_t duration) {
    Add("gpu_memcpy", "Memcpy HtoD", std::exchange(now, now + duration + 1), duration,
        fmt::format(R"("bytes": {})", bytes));
  }

  std::string ToText() const { return fmt::format("[{}]", fmt::join(events, ",\n")); }
  analyze::Report Report(const Options& options = {.scratch = "/tmp"}) const {
    const test::TemporaryFile file(ToText());
    return ReportOn({file.path()}, options);
  }

  std::vector<std::string> events;
  int64_t now = 0;
};

}  // namespace penrose::analyze
