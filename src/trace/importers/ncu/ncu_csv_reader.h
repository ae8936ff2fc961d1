#pragma once

#include "trace/importers/csv/csv_table.h"

// The CSV of Nsight Compute: long (`--page details`, a row for each metric) or wide (`--page raw`,
// a row for each launch). It replays kernels one at a time, so they have no start times.
namespace penrose::trace {

bool IsNcuHeader(const CsvHeader& header);
void ReadNcuCsv(CsvTable& table, Intake& intake);

}  // namespace penrose::trace
