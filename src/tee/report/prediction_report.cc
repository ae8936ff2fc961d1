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
      .Add("text", "Advice", &Advice::text, present::Unit::kSentence);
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

}  // namespace

Json ToJson(const Prediction& prediction) {
  return ToDocument("penrose-tee-prediction", PredictionTable(), prediction);
}

std::string ToText(const Prediction& prediction) {
  const std::string advice = AdviceTable().ToText(prediction.advice);
  if (!prediction.on) {
    return present::JoinSections(
        {fmt::format("The cost cannot be predicted: {}. Measure it with `penrose tee compare`.\n",
                     prediction.reason),
         advice});
  }
  const auto over_off = [&](const Totals& totals) {
    return RatioText(static_cast<double>(totals.span_ns) /
                     std::max(static_cast<double>(prediction.off.totals.span_ns), 1.0));
  };
  const std::string headline = fmt::format(
      "Predicted with confidential mode on: {} as long, in a range of {} to {} (preset {}).\n",
      RatioText(PredictedSlowdown(prediction).span), over_off(prediction.on->low),
      over_off(prediction.on->high), Printable(prediction.preset.name));
  std::string caveats =
      "The range also covers how much the host's own work varies between runs, either way.\n";
  for (const std::string& caveat : prediction.caveats) caveats += Printable(caveat) + '\n';
  return present::JoinSections(
      {headline, SplitToText(prediction.on->parts, "Predicted"), advice, caveats});
}

}  // namespace penrose::tee
