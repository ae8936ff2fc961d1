#include "common/base/text.h"
#include "present/text.h"
#include "tee/report/report.h"
#include "tee/report/shared_tables.h"

namespace penrose::tee {
namespace {

using present::Table;

Table<Advice> AdviceTable() {
  return Table<Advice>()
      .Add("part", "", [](const Advice& advice) { return kPartNames.at(advice.part); })
      .Add("saves_ns", "Saves up to", &Advice::saves_ns)
      .ShownAs([](const Advice& advice) {
        return advice.saves_ns ? FormatNanoseconds(static_cast<double>(*advice.saves_ns))
                               : "unknown";
      })
      .Add("text", "Advice", &Advice::text, present::Unit::kSentence)
      .OnPage({"text", "saves_ns"});
}

Table<Estimate> RangeTable() {
  return Table<Estimate>()
      .Nest("low", &Estimate::low, TotalsTable())
      .Nest("high", &Estimate::high, TotalsTable());
}

// Without an estimate the keys stay, so that a script can read them.
Json PredictedTotalsToJson(const Prediction& prediction) {
  Json json = TotalsTable().ToJson(prediction.on ? prediction.on->totals : Totals());
  for (Json& figure : json) {
    if (!prediction.on) figure = nullptr;
  }
  return json;
}

Slowdown PredictedSlowdown(const Prediction& prediction) {
  return prediction.on ? SlowdownOf(prediction.off.totals, prediction.on->totals) : Slowdown();
}

Table<Prediction> PredictionTable() {
  using Row = Prediction;
  return Table<Row>()
      .Nest("off", &Row::off, RunTable())
      .Add("preset", "", [](const Row& row) { return row.preset.ToJson(); })
      .Add("predictable", "", [](const Row& row) { return row.on.has_value(); })
      .Add("reason", "", [](const Row& row) { return row.on ? Json() : Json(row.reason); })
      .Add("predicted", "", PredictedTotalsToJson)
      .Add("slowdown", "",
           [](const Row& row) { return SlowdownTable().ToJson(PredictedSlowdown(row)); })
      .Add("added_ns", "",
           [](const Row& row) {
             return row.on ? Json(row.on->totals.span_ns - row.off.totals.span_ns) : Json();
           })
      .Add("parts", "", [](const Row& row) { return row.on ? SplitToJson(row.on->parts) : Json(); })
      .Nest("range", &Row::on, RangeTable())
      .Nest("advice", &Row::advice, AdviceTable())
      .Add("caveats", "", &Row::caveats)
      .Add("warnings", "", &Row::warnings);
}

std::string HeadlineOf(const Prediction& prediction) {
  if (!prediction.on) {
    return fmt::format("The cost cannot be predicted: {}. Measure it with `penrose tee compare`.",
                       prediction.reason);
  }
  const auto over_off = [&](const Totals& totals) {
    return RatioText(static_cast<double>(totals.span_ns) /
                     std::max(static_cast<double>(prediction.off.totals.span_ns), 1.0));
  };
  return fmt::format(
      "Predicted with confidential mode on: {} as long, in a range of {} to {} (preset {}).",
      RatioText(PredictedSlowdown(prediction).span), over_off(prediction.on->low),
      over_off(prediction.on->high), Printable(prediction.preset.name));
}

std::vector<std::string> CaveatsOf(const Prediction& prediction) {
  if (!prediction.on) return {};
  std::vector<std::string> caveats = {
      "The range also covers how much the host's own work varies between runs, either way."};
  caveats.insert(caveats.end(), prediction.caveats.begin(), prediction.caveats.end());
  return caveats;
}

}  // namespace

Json ToJson(const Prediction& prediction) {
  return ToDocument("penrose-tee-prediction", PredictionTable(), prediction);
}

std::string ToText(const Prediction& prediction) {
  std::string caveats;
  for (const std::string& caveat : CaveatsOf(prediction)) caveats += Printable(caveat) + '\n';
  return present::JoinSections({HeadlineOf(prediction) + '\n',
                                prediction.on ? SplitToText(prediction.on->parts, "Predicted") : "",
                                AdviceTable().ToText(prediction.advice), caveats});
}

std::string ToPage(const Prediction& prediction) {
  using Section = present::SummaryPage::Section;
  return Render(present::SummaryPage{
      .title = "The predicted cost of confidential mode",
      .lead = fmt::format("A model's estimate for {}, not a measurement.", prediction.off.file),
      .warnings = prediction.warnings,
      .sections = {{"Result", {HeadlineOf(prediction)}},
                   prediction.on ? SplitToSection(prediction.on->parts, "Predicted") : Section(),
                   {.title = "Advice", .table = AdviceTable().ToPageData(prediction.advice)},
                   {"Caveats", CaveatsOf(prediction)}}});
}

}  // namespace penrose::tee
