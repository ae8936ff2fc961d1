#include "analyze/report/anomaly_table.h"

#include "analyze/anomalies.h"

namespace penrose::analyze {

std::vector<AnomalyRow> AnomalyRows(const Analysis& analysis) {
  std::vector<AnomalyRow> rows;
  for (const Anomaly& anomaly : FindAnomalies(analysis)) {
    const Model::Device& device = analysis.model.devices[anomaly.device];
    const int64_t origin_ns = analysis.model.sources[anomaly.source].work.first_ns;
    rows.push_back({.start_ns = anomaly.window.first_ns,
                    .end_ns = anomaly.window.last_ns,
                    .cause = anomaly.cause,
                    .kind = std::string(anomaly.kind),
                    .lost_ns = Narrow(anomaly.lost_ns),
                    .offset_ns = anomaly.window.first_ns - origin_ns,
                    .length_ns = anomaly.window.length_ns(),
                    .rank = device.rank,
                    .device = device.id,
                    .file = analysis.gathered->files[anomaly.source].path});
  }
  return rows;
}

Table<AnomalyRow> AnomalyTable() {
  return Table<AnomalyRow>("Anomalies")
      .Add("start_ns", "", &AnomalyRow::start_ns, Unit::kNanoseconds)
      .Add("end_ns", "", &AnomalyRow::end_ns, Unit::kNanoseconds)
      .Add("cause", "Likely cause", &AnomalyRow::cause, Unit::kSentence)
      .Add("kind", "Kind", &AnomalyRow::kind)
      .Add("lost_ns", "Lost", &AnomalyRow::lost_ns, Unit::kNanoseconds)
      .Add("offset_ns", "Anomaly at", &AnomalyRow::offset_ns, Unit::kNanoseconds)
      .Add("length_ns", "For", &AnomalyRow::length_ns, Unit::kNanoseconds)
      .Add("rank", "Rank", &AnomalyRow::rank, Unit::kIdentifier)
      .Add("device", "GPU", &AnomalyRow::device, Unit::kIdentifier)
      .Add("file", "File", &AnomalyRow::file)
      .OnPage({"offset_ns", "length_ns", "lost_ns", "cause"});
}

}  // namespace penrose::analyze
