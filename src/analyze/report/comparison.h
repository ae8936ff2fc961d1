#pragma once

#include "analyze/report/report.h"

namespace penrose::analyze {

// How one time changed. Times are for one GPU, and for one step if the comparison is per step.
struct ChangeRow {
  std::string name;
  int64_t before_ns = 0;
  int64_t after_ns = 0;
  int64_t change_ns = 0;
  // As a fraction of the time before.
  OptionalNumber change;
  bool is_slower = false;
  // Only of a kernel's row: its launches and its short name.
  OptionalNumber before_kernels;
  OptionalNumber after_kernels;
  std::string short_name;
  // Only of an operator's row, and of one of its shapes.
  std::string kernel_class;
  Json input_dims;
};

// The result of `diff`, which docs/analyst/analysis.md explains. Rows that grew most come first.
struct Comparison {
  Report before;
  Report after;
  // The growth, as a fraction, past which a time counts as slower.
  double threshold = 0;
  bool is_slower = false;
  bool is_per_step = false;
  std::vector<std::string> findings;
  std::vector<ChangeRow> totals;
  std::vector<ChangeRow> idle;
  std::vector<ChangeRow> classes;
  std::vector<ChangeRow> by_kernel;
  // Empty unless both runs have operators.
  std::vector<ChangeRow> operators;
  std::vector<ChangeRow> operator_shapes;
  std::vector<ChangeRow> operator_classes;
};

// Fails if either report has no kernel times.
Comparison Compare(Report before, Report after, double threshold);

// Fails if the later run is slower, or if a part of it is missing and would pass for time saved.
void RequireWithinThreshold(const Comparison& comparison);

Json ComparisonToJson(const Comparison& comparison);
// With at most `top` rows of each table.
std::string ComparisonToText(const Comparison& comparison, size_t top);
// `before` and `after` name the two runs.
std::string ComparisonToPage(const Comparison& comparison, std::string_view before,
                             std::string_view after);

}  // namespace penrose::analyze
