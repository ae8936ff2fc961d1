#include "fleet/protocol/report.h"

#include "common/base/error.h"

namespace penrose::protocol {
namespace {

constexpr uint8_t kReportVersion = 1;
// Paillier-3072 with 76 signed slots of 40 bits.
constexpr uint8_t kPackedPaillier = 1;

}  // namespace

Report Report::Decode(ByteView message) {
  ByteReader in(message, "the report");
  in.ExpectVersion(kReportVersion);
  if (const auto scheme = in.Take<uint8_t>(); scheme != kPackedPaillier) {
    Fail("the report uses the unknown encryption scheme {}", scheme);
  }
  return {.task = in.TakeArray<sizeof(TaskId)>(),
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
      .Put(kPackedPaillier)
      .Put(task)
      .Put(static_cast<uint64_t>(period))
      .Put(id)
      .Put(gpu.id())
      .Put(fingerprint.Encode())
      .PutSized(token)
      .Put(profile)
      .Finish();
}

}  // namespace penrose::protocol
