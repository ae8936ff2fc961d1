#pragma once

#include "analyze/analysis.h"
#include "analyze/report/figures.h"

namespace penrose::analyze {

// An Anomaly of analyze/anomalies.h, with names in place of the model's indices.
struct AnomalyRow {
  // On the file's clock.
  int64_t start_ns = 0;
  int64_t end_ns = 0;
  std::string cause;
  std::string kind;
  int64_t lost_ns = 0;
  // From the file's first work.
  int64_t offset_ns = 0;
  int64_t length_ns = 0;
  int64_t rank = 0;
  int64_t device = 0;
  std::string file;
};
std::vector<AnomalyRow> AnomalyRows(const Analysis& analysis);
Table<AnomalyRow> AnomalyTable();

}  // namespace penrose::analyze
