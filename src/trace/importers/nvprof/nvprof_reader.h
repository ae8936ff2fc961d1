#pragma once

#include "trace/importers/csv/csv_table.h"

// The table of `nvprof --print-gpu-trace --csv`.
namespace penrose::trace {

bool IsNvprofHeader(const CsvHeader& header);
void ReadNvprof(CsvTable& table, Intake& intake);

}  // namespace penrose::trace
