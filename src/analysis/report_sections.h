#pragma once

#include "analysis/report.h"

namespace penrose::analysis {

// A row takes some kilobytes, and programs with dynamic shapes can have any number.
constexpr size_t kMostShapes = 20'000;

// Each adds its members to the report.
void ReportKernels(const Analysis& analysis, Json& report);
void ReportDevices(const Analysis& analysis, Json& report);
void ReportHost(const Analysis& analysis, Json& report);
void ReportTransfers(const Analysis& analysis, Json& report);

// Six significant digits, so that machines agree; null if it is empty or not finite.
Json Rounded(std::optional<double> value);
// Null if `whole` is 0.
Json ShareOf(Wide part, Wide whole);
// Null unless `is_known`.
Json TimeOrNull(Wide nanoseconds, bool is_known);
// Adds the least, the percentiles, the most, the mean and the coefficient of variation.
void AddSpread(const Distribution& distribution, Json& row);
// Keeps the order of equal rows.
Json SortedByMost(Json rows, const std::string& key);

// The positions in the model of the kernels' groups, most time first, as in the report's "shapes".
std::vector<uint32_t> KernelGroupsByTime(const Model& model);

}  // namespace penrose::analysis
