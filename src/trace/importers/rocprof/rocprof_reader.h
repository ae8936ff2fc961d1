#pragma once

#include "trace/importers/csv/csv_table.h"

// The tables of AMD's profilers: rocprof's results, rocprofv3's kernel trace and counter collection
// (a row for each counter), and rocprof-compute's pmc_perf.
namespace penrose::trace {

bool IsRocprofHeader(const CsvHeader& header);
void ReadRocprof(CsvTable& table, Intake& intake);

}  // namespace penrose::trace
