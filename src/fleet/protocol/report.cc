#include "fleet/protocol/report.h"

#include "fleet/protocol/token.h"

namespace penrose::protocol {
namespace {

constexpr uint8_t kReportVersion = 1;

}  // namespace

Report Report::Decode(ByteView message) {
  ByteReader in(message, "the report");
  in.ExpectVersion(kReportVersion);
  return {.scheme = in.Take<uint8_t>(),
          .task = in.TakeArray<sizeof(TaskId)>(),
          .period = static_cast<Period>(in.Take<uint64_t>()),
          .id = in.TakeArray<sizeof(ReportId)>(),
          .gpu = profile::GpuModel::FromId(in.Take<uint16_t>()),
          .fingerprint = profile::Fingerprint::Decode(in.Take(profile::Fingerprint::kBytes)),
          .token = ToBytes(in.TakeSized()),
          .profile = ToBytes(in.TakeRest())};
}

Bytes Report::Encode() const {
  return ByteWriter()
      .Put(kReportVersion)
      .Put(scheme)
      .Put(task)
      .Put(static_cast<uint64_t>(period))
      .Put(id)
      .Put(gpu.id())
      .Put(fingerprint.Encode())
      .PutSized(token)
      .Put(profile)
      .Finish();
}

Report BlankReport(const TaskParameters& task) {
  return {.scheme = task.scheme->id,
          .token = Bytes(task.needs_tokens ? kTokenBytes : 0),
          .profile = Bytes(task.scheme->costs(*task.layout).sealed_bytes)};
}

}  // namespace penrose::protocol
