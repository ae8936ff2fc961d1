#include "analyze/report/path_tables.h"

#include <fmt/core.h>

#include "common/base/text.h"

namespace penrose::analyze {
namespace {

std::string CauseText(const PathRow& row) { return Spaced(row.cause); }

// `keys` has the first columns.
Table<PathRow> WithPathTime(Table<PathRow> keys) {
  return keys.Add("time_ns", "Time", &PathRow::time_ns, Unit::kNanoseconds)
      .Add("share", "Share", &PathRow::share, Unit::kShare);
}

}  // namespace

std::string PathSummary::Subject() const {
  return step ? fmt::format("step {}", *step) : "the whole trace";
}

std::optional<PathSummary> PathSummaryOf(const Analysis& analysis) {
  if (!analysis.critical_path) return std::nullopt;
  const Model& model = analysis.model;
  const CriticalPath& path = *analysis.critical_path;
  std::map<int64_t, int64_t> by_rank;
  for (const auto& [process, time_ns] : path.parts.by_process) {
    if (analysis.missing_work.Of(model.processes[process]).is_serious()) return std::nullopt;
    by_rank[model.RankOf(process).value_or(0)] += time_ns;
  }
  std::map<std::pair<std::string_view, PathCause>, int64_t> by_operator;
  for (const auto& [key, time_ns] : path.parts.by_operator)
    by_operator[{model.scopes[key.second].key->name, key.first}] += time_ns;

  PathSummary summary{analysis.gathered->files[model.processes[path.process].key[0]].path,
                      model.RankOf(path.process).value_or(0), path.step, path.time.first_ns,
                      path.time.length_ns()};
  for (const auto& [cause, time_ns] : path.parts.ByCause())
    summary.by_cause.push_back({.cause = std::string(NameOf(cause)), .time_ns = time_ns});
  for (const auto& [key, time_ns] : by_operator)
    summary.by_operator.push_back(
        {std::string(NameOf(key.second)), std::string(key.first), 0, time_ns});
  for (const auto& [rank, time_ns] : by_rank)
    summary.by_rank.push_back({.rank = rank, .time_ns = time_ns});
  for (std::vector<PathRow>* rows : {&summary.by_cause, &summary.by_operator, &summary.by_rank}) {
    for (PathRow& row : *rows) row.share = ShareOf(row.time_ns, summary.duration_ns);
    *rows = SortedDescending(std::move(*rows), &PathRow::time_ns);
  }
  return summary;
}

Table<PathRow> PathCauseTable(const PathSummary& path) {
  return WithPathTime(Table<PathRow>("Critical path of " + path.Subject())
                          .Add("cause", "Cause", &PathRow::cause)
                          .ShownAs(CauseText));
}

Table<PathRow> PathOperatorTable() {
  return WithPathTime(Table<PathRow>("Critical path by operator")
                          .Add("operator", "Operator", &PathRow::name)
                          .Add("cause", "Cause", &PathRow::cause)
                          .ShownAs(CauseText))
      .InText({"time_ns", "share", "cause", "operator"});
}

Table<PathRow> PathRankTable() {
  return WithPathTime(Table<PathRow>("Critical path by rank")
                          .Add("rank", "Rank", &PathRow::rank, Unit::kIdentifier));
}

Table<PathSummary> PathSummaryTable() {
  return Table<PathSummary>()
      .Add("file", "", &PathSummary::file)
      .Add("rank", "", &PathSummary::rank)
      .Add("step", "", &PathSummary::step)
      .Add("start_ns", "", &PathSummary::start_ns, Unit::kNanoseconds)
      .Add("duration_ns", "", &PathSummary::duration_ns, Unit::kNanoseconds)
      .Nest("by_cause", &PathSummary::by_cause, PathCauseTable({}))
      .Nest("by_operator", &PathSummary::by_operator, PathOperatorTable())
      .Nest("by_rank", &PathSummary::by_rank, PathRankTable());
}

}  // namespace penrose::analyze
