#pragma once

#include "fleet/profile/fingerprint.h"
#include "fleet/profile/gpu_model.h"
#include "fleet/profile/report_parts.h"
#include "fleet/protocol/task.h"

namespace penrose::protocol {

using ReportId = std::array<uint8_t, 16>;

// What one GPU sends for one period. The aggregator can read all of it but the sealed parts.
// All reports of a task have one size.
struct Report {
  // A schemes::SchemeType::id.
  uint8_t scheme = 0;
  TaskId task{};
  Period period = 0;
  // Random. A retry keeps it, and so counts once.
  ReportId id{};
  profile::GpuModel gpu;
  profile::Fingerprint fingerprint;
  // Proves admission. Empty for a task whose admission is open.
  Bytes token;
  // The fleet part, from schemes::Scheme::Seal().
  Bytes profile;
  // Only for a task with a ladder: the application part, and the last level to which it may be
  // carried.
  Bytes application_part;
  Level reach = 0;
  // Only for a task with a helper: its shares of the parts, encrypted to it; and, if there is a
  // token, the signature of that token's key. See report_share.h.
  Bytes helper_share;
  Bytes signature;

  Bytes& operator[](Part part) { return part == Part::kFleet ? profile : application_part; }
  const Bytes& operator[](Part part) const {
    return part == Part::kFleet ? profile : application_part;
  }

  // Checks the form only; whether it suits a task is for the aggregator to say.
  static Report Decode(ByteView message);
  Bytes Encode() const;
};

// Fills in the sealed parts of a report that has all other fields but the signature.
void SealParts(const Task& task, const profile::ReportParts& parts, Random& random, Report& report);

// All zeros, and as large as each report of such a task.
Report BlankReport(const TaskParameters& task);

}  // namespace penrose::protocol
