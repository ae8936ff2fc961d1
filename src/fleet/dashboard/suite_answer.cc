#include "common/base/text.h"
#include "fleet/dashboard/answers.h"
#include "fleet/dashboard/pool_table.h"
#include "fleet/dashboard/results_json.h"
#include "fleet/dashboard/results_text.h"
#include "fleet/decisions/suite.h"

namespace penrose::dashboard {
namespace {

using collector::Estimate;
using decisions::Match;

constexpr size_t kShownLacks = 10;

struct Weighted {
  std::string file;
  double weight = 0;
};

present::Table<Weighted> WeightTable() {
  return present::Table<Weighted>()
      .Add("weight", "Weight", &Weighted::weight, present::Unit::kShare)
      .Add("file", "Trace", &Weighted::file, present::Unit::kSentence);
}

present::Table<Estimate> LackTable(std::string title = "") {
  return present::Table<Estimate>(std::move(title))
      .Add("name", "Name", &Estimate::name)
      .Add("share", "Share of the fleet", &Estimate::share)
      .ShownAs(ShareWithError)
      .Add("error", "", &Estimate::error);
}

present::Table<Match> MatchTable() {
  return present::Table<Match>()
      .Add("unmatched", "", &Match::unmatched)
      .Add("unmatched_if_equal", "", &Match::unmatched_if_equal)
      .Nest("lacking", &Match::lacking, LackTable());
}

std::string Describe(const Match& match, std::string_view noun, std::string_view plural) {
  const std::string lacks =
      LackTable(fmt::format("{} that no trace has", plural)).ToText(match.lacking, kShownLacks);
  return fmt::format(
      "By {}, these weights leave {} of the time unmatched, and equal ones {}.\n\n{}{}", noun,
      FormatShare(match.unmatched), FormatShare(match.unmatched_if_equal), lacks,
      lacks.empty() ? "" : "\n");
}

}  // namespace

Answer AnswerSuite(const collector::Archive& archive, const Query& query,
                   std::span<const SuiteTrace> traces) {
  const profile::Layout& layout = archive.task.layout();
  std::vector<profile::Profile> profiles;
  for (const auto& [file, profile] : traces) {
    if (std::ranges::max(layout.Named("time").In(profile)) == 0)
      Fail("{} records no durations, so it cannot stand for a share of time", file);
    profiles.push_back(profile);
  }
  const collector::Results results = PoolResults(archive, query.Periods(archive));
  const collector::Pool& fleet = query.Choose(results);
  if (fleet.time_by_class.empty())
    Fail<NotReleased>("the kernel times of {} were not measured, or are withheld",
                      DescribeSubject(fleet));
  const decisions::SuiteFit fit = decisions::FitSuite(fleet, profiles, layout);
  std::vector<Weighted> weights;
  for (size_t i = 0; i < traces.size(); ++i) weights.push_back({traces[i].file, fit.weights[i]});

  Json json = SourceToJson(archive.task, archive.provenance);
  json.update({{"span", SpanToJson(archive.task, results.periods)},
               {"traces", WeightTable().ToJson(weights)},
               {"classes", MatchTable().ToJson(fit.classes)},
               {"families", MatchTable().ToJson(fit.families)}});
  std::ranges::stable_sort(weights, std::greater(), &Weighted::weight);
  return {std::move(json),
          fmt::format("The weights with which the suite best fits {}, by least "
                      "squares:\n\n{}\n{}{}From {}.\n{}",
                      DescribeSubject(fleet), WeightTable().ToText(weights),
                      Describe(fit.classes, "class", "Classes"),
                      fit.families ? Describe(*fit.families, "family", "Families") : "",
                      DescribeSpan(archive.task, results.periods),
                      DescribeSource(archive.task, archive.provenance))};
}

}  // namespace penrose::dashboard
