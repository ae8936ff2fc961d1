#pragma once

#include "trace/importers/csv/csv_table.h"

// The CSV of `nsys stats` with the report cuda_gpu_trace or cuda_kern_exec_trace.
namespace penrose::trace {

bool IsNsysHeader(const CsvHeader& header);
void ReadNsysCsv(CsvTable& table, Intake& intake);

}  // namespace penrose::trace
