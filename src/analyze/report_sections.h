#pragma once

#include "analyze/figures.h"
#include "analyze/report.h"

namespace penrose::analyze {

// A row takes some kilobytes, and programs with dynamic shapes can have any number.
constexpr size_t kMostShapes = 20'000;

// Each adds its members to the report.
void ReportKernels(const Analysis& analysis, Json& report);
void ReportDevices(const Analysis& analysis, Json& report);
void ReportHost(const Analysis& analysis, Json& report);
void ReportTransfers(const Analysis& analysis, Json& report);

// The positions in the model of the kernels' groups, most time first, as in the report's "shapes".
std::vector<uint32_t> KernelGroupsByTime(const Model& model);

}  // namespace penrose::analyze
