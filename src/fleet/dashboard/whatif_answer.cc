#include "common/base/text.h"
#include "fleet/dashboard/answers.h"
#include "fleet/dashboard/results_json.h"
#include "fleet/dashboard/results_text.h"
#include "present/table.h"

namespace penrose::dashboard {
namespace {

using decisions::Share;
using decisions::Target;
using decisions::WhatIf;

constexpr double kMostFactor = 1000;
constexpr size_t kShownApplications = 15;
constexpr size_t kSuggestedFamilies = 8;
// In the order of Target.
constexpr auto kTargetNames = std::to_array<std::string_view>({"class", "family", "hardware"});

struct Gain {
  std::string name;
  std::string gpu;
  Share saved;
  double gpu_hours = 0;
  double counted_share = 0;
};

double ParseFactor(const Query& query, std::string_view field, const std::string& text) {
  const double factor = ParseNumber(text).value_or(0);
  if (factor < 1 || factor > kMostFactor) {
    Fail<QueryError>("{} takes a number from 1 to {}, not \"{}\"", query.Called(field), kMostFactor,
                     Excerpt(text));
  }
  return factor;
}

// The class or family of that name, in any case.
std::string FindMember(Target target, const std::string& text, const profile::Layout& layout) {
  if (target == Target::kFamily && !layout.uses_dictionary())
    Fail<QueryError>("a task with the {} layout has no families", layout.name());
  std::vector<std::string> names;
  for (const profile::Figure& figure : target == Target::kClass
                                           ? ClassesOf(layout.Named("time"))
                                           : FamiliesOf(layout.Named("family"))) {
    if (EqualsIgnoringCase(figure.name, text)) return figure.name;
    if (target == Target::kClass || Contains(ToLower(figure.name), ToLower(text)))
      names.push_back(figure.name);
  }
  if (target == Target::kFamily) {
    names.resize(std::min(names.size(), kSuggestedFamilies));
    Fail<QueryError>("\"{}\" is no family{}{}", Excerpt(text), names.empty() ? "" : "; try ",
                     fmt::join(names, ", "));
  }
  Fail<QueryError>("\"{}\" is none of the classes {}", Excerpt(text), fmt::join(names, ", "));
}

WhatIf ParseWhatIf(Query& query, const profile::Layout& layout) {
  std::vector<WhatIf> asked;
  const std::string factor = query.Take("factor");
  for (const auto& [target, field] :
       {std::pair(Target::kClass, "class"), std::pair(Target::kFamily, "family")}) {
    const std::string name = query.Take(field);
    if (name.empty()) continue;
    asked.push_back({target,
                     {{FindMember(target, name, layout),
                       factor.empty() ? 2 : ParseFactor(query, "factor", factor)}}});
  }
  WhatIf hardware{Target::kHardware};
  for (const std::string_view field : decisions::kHardware) {
    if (const std::string text = query.Take(std::string(field)); !text.empty())
      hardware.factors.emplace(field, ParseFactor(query, field, text));
  }
  if (!hardware.factors.empty()) asked.push_back(hardware);
  if (asked.size() != 1 || (!hardware.factors.empty() && !factor.empty())) {
    Fail<QueryError>("give {} or {} with {}; or else any of {}, {}, {} and {}",
                     query.Called("class"), query.Called("family"), query.Called("factor"),
                     query.Called("bandwidth"), query.Called("tensor"), query.Called("launch"),
                     query.Called("link"));
  }
  return asked.front();
}

std::optional<Gain> GainOf(const WhatIf& what_if, const collector::Pool& pool,
                           const collector::Results& results) {
  const profile::Layout& layout = results.task.layout();
  const collector::Pool shown = decisions::AsModelled(pool, results, layout);
  const std::optional<Share> saved = SavingOf(what_if, shown, layout);
  if (!saved) return std::nullopt;
  return Gain{pool.name, pool.gpu, *saved, shown.gpu_hours * saved->likely,
              decisions::CountedShare(shown)};
}

std::string RangeOf(const Share& share) {
  return fmt::format("{} to {}", FormatShare(share.low), FormatShare(share.high));
}

present::Table<Gain> GainTable() {
  using present::Unit;
  return present::Table<Gain>("Who gains")
      .Add("name", "Application", &Gain::name)
      .Add("gpu", "", &Gain::gpu)
      .Add(
          "saved", "Time saved", [](const Gain& gain) { return gain.saved.likely; }, Unit::kShare)
      .Add("range", "Range", [](const Gain& gain) { return RangeOf(gain.saved); })
      .DisplayOnly()
      .Add("saved_low", "", [](const Gain& gain) { return gain.saved.low; })
      .Add("saved_high", "", [](const Gain& gain) { return gain.saved.high; })
      .Add(
          "speedup", "Speed-up", [](const Gain& gain) { return 1 / (1 - gain.saved.likely); },
          Unit::kRatio)
      .Add("gpu_hours_saved", "GPU-hours saved", &Gain::gpu_hours)
      .ShownAs([](const Gain& gain) { return fmt::format("{:.0f}", gain.gpu_hours); })
      .Add("counted_share", "", &Gain::counted_share);
}

// The hardware's range reaches zero for other reasons than noise.
bool IsNoise(const WhatIf& what_if, const Gain& gain) {
  return what_if.target != Target::kHardware && gain.saved.low == 0;
}

std::string Describe(const WhatIf& what_if, const Gain& gain, const std::string& subject) {
  std::vector<std::string> changes;
  for (const auto& [name, factor] : what_if.factors)
    changes.push_back(fmt::format("{} {} times as fast", name, factor));
  std::string text = fmt::format(
      "With {}, {} would save {} of its time ({}), or {:.0f} GPU-hours in these periods.\n"
      "This is a model: it assumes that nothing else takes the freed time.\n",
      fmt::join(changes, " and "), subject, FormatShare(gain.saved.likely), RangeOf(gain.saved),
      gain.gpu_hours);
  if (IsNoise(what_if, gain) && gain.saved.high > 0)
    text += "That does not stand out from the noise.\n";
  if (!what_if.factors.contains("bandwidth") && !what_if.factors.contains("tensor")) return text;
  return text + fmt::format(
                    "Counters show what limits {} of the work. For the rest, each "
                    "family's usual limit is assumed.\n",
                    FormatShare(gain.counted_share));
}

}  // namespace

Json WallTimeToJson(Target target, const collector::Pool& shown, const profile::Layout& layout) {
  Json json = Json::object();
  for (const auto& [name, share] : WallTimeBy(target, shown, layout))
    json[name] = {{"likely", share.likely}, {"low", share.low}, {"high", share.high}};
  return json;
}

Answer AnswerWhatIf(const collector::Archive& archive, Query& query) {
  const profile::Layout& layout = archive.task.layout();
  const WhatIf what_if = ParseWhatIf(query, layout);
  query.RefuseUnknownFields();
  query.RefuseComparedSpans();
  const collector::Results results = PoolResults(archive, query.Periods(archive));
  const collector::Pool& chosen = query.Choose(results);
  const std::string subject = DescribeSubject(chosen);
  const std::optional<Gain> whole = GainOf(what_if, chosen, results);
  if (!whole) {
    Fail<NotReleased>("the {} of {} were not measured, are withheld, or are too noisy to read",
                      what_if.target == Target::kFamily ? "families" : "kernel times", subject);
  }
  std::vector<Gain> gains;
  for (const collector::Pool* pool : query.Applications(results)) {
    if (std::optional<Gain> gain = GainOf(what_if, *pool, results)) gains.push_back(*gain);
  }
  std::ranges::stable_sort(gains, std::greater(), &Gain::gpu_hours);

  Json json = SourceToJson(archive.task, archive.provenance);
  json.update(
      {{"span", SpanToJson(archive.task, results.periods)},
       {"target", kTargetNames.at(static_cast<size_t>(what_if.target))},
       {"factors", what_if.factors},
       {"total", GainTable().ToJson(whole)},
       {"wall_time",
        WallTimeToJson(what_if.target, decisions::AsModelled(chosen, results, layout), layout)},
       {"applications", GainTable().ToJson(gains)}});
  std::erase_if(gains, [&](const Gain& gain) { return IsNoise(what_if, gain); });
  const std::string table =
      query.application().empty() ? GainTable().ToText(gains, kShownApplications) + "\n" : "";
  return {std::move(json), fmt::format("{}\n{}From {}.\n{}", Describe(what_if, *whole, subject),
                                       table, DescribeSpan(archive.task, results.periods),
                                       DescribeSource(archive.task, archive.provenance))};
}

}  // namespace penrose::dashboard
