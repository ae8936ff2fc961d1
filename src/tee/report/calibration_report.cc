#include "common/base/text.h"
#include "tee/report/report.h"
#include "tee/report/shared_tables.h"

namespace penrose::tee {
namespace {

using present::Table;

Table<PairError> PairErrorTable() {
  using enum present::Unit;
  return Table<PairError>()
      .Add("off", "Predicted from the other pairs", &PairError::off)
      .ShownAs([](const PairError& row) { return Path(row.off).filename().string(); })
      .Add("on", "", &PairError::on)
      .Nest("measured", &PairError::measured, TotalsTable())
      .Nest("predicted", &PairError::predicted, TotalsTable())
      .Add("slowdown", "Slowdown", &PairError::slowdown)
      .ShownAs([](const PairError& row) { return RatioText(row.slowdown); })
      .Add("span_error", "Span error", &PairError::span_error, kChange)
      .Add("copy_error", "Copy error", &PairError::copy_error, kChange)
      .Add("no_slowdown_error", "", &PairError::no_slowdown_error)
      .Add("within_range", "In range", &PairError::is_within_range);
}

Table<CrossValidation> CrossValidationTable() {
  return Table<CrossValidation>()
      .Nest("pairs", &CrossValidation::pairs, PairErrorTable())
      .Add("median_copy_error", "", &CrossValidation::median_copy_error)
      .Add("mean_span_error", "", &CrossValidation::mean_span_error)
      .Add("mean_no_slowdown_error", "", &CrossValidation::mean_no_slowdown_error);
}

Table<UnfitPair> UnfitPairTable() {
  return Table<UnfitPair>()
      .Add("off", "", &UnfitPair::off)
      .Add("on", "", &UnfitPair::on)
      .Add("reason", "", &UnfitPair::reason);
}

}  // namespace

Json ToJson(const Calibration& calibration) {
  return Table<Calibration>()
      .Add("preset", "", [](const Calibration& fit) { return fit.preset.ToJson(); })
      .Nest("leave_one_out", &Calibration::leave_one_out, CrossValidationTable())
      .Nest("left_out", &Calibration::left_out, UnfitPairTable())
      .ToJson(calibration);
}

std::string ToText(const Calibration& calibration) {
  if (!calibration.leave_one_out) return calibration.preset.ToText();
  const CrossValidation& errors = *calibration.leave_one_out;
  const auto share = [](std::optional<double> error) { return error ? FormatShare(*error) : "-"; };
  return fmt::format(
      "{}{}\nMean error of the span {} (assuming no slowdown: {}); median error of copy time {}.\n"
      "These take nothing from the base: a cost that the other pairs do not show counts as zero.\n",
      calibration.preset.ToText(), PairErrorTable().ToText(errors.pairs),
      share(errors.mean_span_error), share(errors.mean_no_slowdown_error),
      share(errors.median_copy_error));
}

}  // namespace penrose::tee
