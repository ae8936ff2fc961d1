#include "analyze/report/program_findings.h"

#include "analyze/wording.h"
#include "common/base/text.h"

namespace penrose::analyze {
namespace {

constexpr size_t kNamedInASentence = 3;
// A smaller share of its whole is not worth naming.
constexpr double kLeastNamed = 0.02;
// A path with more computation than this says no more than the verdict.
constexpr double kAllCompute = 0.9;

// So much kernel time outside operators would make their shares look wrong.
constexpr double kNotablyUnnamed = 0.1;

// The first few by a time, of those that have enough of `whole_ns`.
template <typename Time>
std::vector<OperatorRow> TopOperators(const Report& report, int64_t whole_ns, const Time& time_of) {
  std::vector<OperatorRow> rows;
  std::ranges::copy_if(report.operators, std::back_inserter(rows), [&](const OperatorRow& row) {
    return row.name != kNoOperator && Ratio(std::invoke(time_of, row), whole_ns) >= kLeastNamed;
  });
  rows = SortedDescending(std::move(rows), time_of);
  rows.resize(std::min(rows.size(), kNamedInASentence));
  return rows;
}

}  // namespace

std::string IdleInOperators(const Report& report) {
  int64_t inside_ns = 0;
  for (const OperatorRow& row : report.operators) inside_ns += row.is_operator ? row.idle_ns : 0;
  const int64_t idle_ns = report.time.value_or(TotalTime()).idle_ns;
  std::vector<std::string> parts;
  for (const OperatorRow& row : TopOperators(report, idle_ns, &OperatorRow::idle_ns))
    parts.push_back(fmt::format("{} ({})", OperatorText(row.name), TimeText(row.idle_ns)));
  if (parts.empty()) return "";
  return fmt::format(" For {} of the idle time the host is in an operator, above all in {}.",
                     FormatShare(Ratio(inside_ns, idle_ns)), ListText(parts));
}

Finding LargestOperators(const Report& report) {
  const std::vector<OperatorRow> top =
      TopOperators(report, report.kernel_ns.value_or(0), &OperatorRow::kernel_ns);
  if (top.empty()) return {};
  std::vector<std::string> parts;
  for (const OperatorRow& row : top) {
    parts.push_back(
        fmt::format("{} in {}", FormatShare(row.share.value_or(0)), OperatorText(row.name)));
  }
  std::string sentence = "Kernel time is " + ListText(parts);
  const auto rest = std::ranges::find(report.operators, kNoOperator, &OperatorRow::name);
  if (rest != report.operators.end() && rest->share >= kNotablyUnnamed) {
    sentence += fmt::format("; {} was launched outside operators, or before the trace began",
                            FormatShare(rest->share.value_or(0)));
  }
  return {sentence + ".", Finding::kOperator, top[0].name};
}

Finding MostToGain(const Report& report) {
  const auto gain_of = [](const OperatorRow& row) { return row.gain_ns.value_or(0); };
  const std::vector<OperatorRow> top = TopOperators(report, report.kernel_ns.value_or(0), gain_of);
  if (top.empty()) return {};
  std::vector<std::string> parts;
  for (const OperatorRow& row : top) {
    parts.push_back(fmt::format("{} ({}; it reaches {})", Excerpt(row.name), TimeText(gain_of(row)),
                                FormatShare(1 - Ratio(gain_of(row), row.rated_ns.value_or(0)))));
  }
  return {fmt::format("Against the GPU's published peaks, the most time to gain is in {}.",
                      ListText(parts)),
          Finding::kOperator, top[0].name};
}

std::string WhatThePathShows(const Report& report) {
  if (!report.critical_path) return "";
  const PathSummary& path = *report.critical_path;
  const auto is_telling = [](const PathRow& row) {
    return (row.cause != NameOf(PathCause::kCompute) || row.share < kAllCompute) &&
           (row.cause != NameOf(PathCause::kUnknown) || row.share < kLeastNamed);
  };
  if (!std::ranges::all_of(path.by_cause, is_telling)) return "";
  std::vector<std::string> parts;
  for (const PathRow& row : path.by_cause) {
    if (row.share >= kLeastNamed)
      parts.push_back(fmt::format("{} {}", FormatShare(row.share.value_or(0)), Spaced(row.cause)));
  }
  return fmt::format(
      "The critical path of {} takes {}{}: {}.", path.Subject(), TimeText(path.duration_ns),
      path.by_rank.size() > 1 ? fmt::format(", most of all on rank {}", path.by_rank[0].rank) : "",
      ListText(parts));
}

std::string WhatHoldsMemory(const Report& report) {
  if (!report.memory) return "";
  const MemorySummary& memory = *report.memory;
  std::vector<std::string> parts;
  for (const MemoryHolderRow& row : memory.holders) {
    if (parts.size() == kNamedInASentence || row.share < kLeastNamed) break;
    const std::string bytes = FormatBytes(static_cast<double>(row.bytes));
    if (row.name == kOlderMemory) {
      parts.push_back(bytes + " from before the trace");
    } else {
      parts.push_back(bytes + (row.name == kNoOperator ? " from outside operators"
                                                       : " from " + Excerpt(row.name)));
    }
  }
  return fmt::format("Memory peaks at {} allocated and {} reserved{}{}.",
                     FormatBytes(static_cast<double>(memory.peak_allocated_bytes)),
                     FormatBytes(static_cast<double>(memory.peak_reserved_bytes)),
                     parts.empty() ? "" : ", with ", ListText(parts));
}

}  // namespace penrose::analyze
