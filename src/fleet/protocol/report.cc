#include "fleet/protocol/report.h"

#include "common/base/error.h"
#include "fleet/protocol/token.h"

namespace penrose::protocol {
namespace {

constexpr uint8_t kReportVersion = 2;

}  // namespace

Report Report::Decode(ByteView message) {
  ByteReader in(message, "the report");
  const auto version = in.Take<uint8_t>();
  if (version < 1 || version > kReportVersion) {
    Fail("the report has format version {}; this program reads up to version {}", version,
         kReportVersion);
  }
  Report report{.scheme = in.Take<uint8_t>(),
                .task = in.TakeArray<sizeof(TaskId)>(),
                .period = static_cast<Period>(in.Take<uint64_t>()),
                .id = in.TakeArray<sizeof(ReportId)>(),
                .gpu = profile::GpuModel::FromId(in.Take<uint16_t>()),
                .fingerprint = profile::Fingerprint::Decode(in.Take(profile::Fingerprint::kBytes)),
                .token = ToBytes(in.TakeSized())};
  if (version > 1) {
    report.reach = in.Take<Level>();
    if (report.reach > kLastLevel)
      Fail("the report's reach, {}, is beyond the ladder", report.reach);
    report.application_part = ToBytes(in.TakeSized());
    if (report.application_part.empty()) Fail("the report's application part is empty");
  }
  report.profile = ToBytes(in.TakeRest());
  return report;
}

Bytes Report::Encode() const {
  ByteWriter out;
  out.Put(application_part.empty() ? uint8_t{1} : kReportVersion)
      .Put(scheme)
      .Put(task)
      .Put(static_cast<uint64_t>(period))
      .Put(id)
      .Put(gpu.id())
      .Put(fingerprint.Encode())
      .PutSized(token);
  if (!application_part.empty()) out.Put(reach).PutSized(application_part);
  return out.Put(profile).Finish();
}

Report BlankReport(const TaskParameters& task) {
  const profile::Layout* application = task.layout->application_part();
  return {.scheme = task.scheme->id,
          .token = Bytes(task.needs_tokens ? kTokenBytes : 0),
          .profile = Bytes(task.scheme->costs(*task.layout).sealed_bytes),
          .application_part =
              Bytes(application != nullptr ? task.scheme->costs(*application).sealed_bytes : 0)};
}

}  // namespace penrose::protocol
