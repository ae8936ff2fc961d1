#include "fleet/protocol/report.h"

#include "common/base/error.h"
#include "fleet/protocol/report_share.h"
#include "fleet/protocol/token.h"

namespace penrose::protocol {
namespace {

// Version 2 adds the application part, and version 3 the helper's share.
constexpr uint8_t kReportVersion = 3;

uint8_t VersionOf(const Report& report) {
  if (!report.helper_share.empty()) return kReportVersion;
  return report.application_part.empty() ? 1 : 2;
}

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
    if (report.application_part.empty() && (version == 2 || report.reach > 0))
      Fail("the report's application part is empty");
  }
  if (version > 2) {
    report.helper_share = ToBytes(in.TakeSized());
    if (report.helper_share.empty()) Fail("the report's share for the helper is empty");
    report.signature = ToBytes(in.TakeSized());
  }
  report.profile = ToBytes(in.TakeRest());
  return report;
}

Bytes Report::Encode() const {
  const uint8_t version = VersionOf(*this);
  ByteWriter out;
  out.Put(version)
      .Put(scheme)
      .Put(task)
      .Put(static_cast<uint64_t>(period))
      .Put(id)
      .Put(gpu.id())
      .Put(fingerprint.Encode())
      .PutSized(token);
  if (version > 1) out.Put(reach).PutSized(application_part);
  if (version > 2) out.PutSized(helper_share).PutSized(signature);
  return out.Put(profile).Finish();
}

void SealParts(const Task& task, const profile::ReportParts& parts, Random& random,
               Report& report) {
  ByPart<Bytes> for_helper;
  for (const Part part : task.parameters().parts()) {
    schemes::Sealed sealed = task.scheme(part).Seal(
        part == Part::kFleet ? parts.fleet : parts.application, report.id, random);
    report[part] = std::move(sealed.for_aggregator);
    for_helper[part] = std::move(sealed.for_helper);
  }
  if (task.parameters().has_helper())
    report.helper_share = EncryptToHelper(task, report, for_helper);
}

Report BlankReport(const TaskParameters& task) {
  Report report{.scheme = task.scheme->id, .token = Bytes(task.needs_tokens ? kTokenBytes : 0)};
  size_t helper_bytes = crypto::kHpkeOverheadBytes;
  for (const Part part : task.parts()) {
    const schemes::Costs costs = task.scheme->costs(task.LayoutOf(part));
    report[part].resize(costs.sealed_bytes);
    helper_bytes += costs.helper_bytes;
  }
  if (task.has_helper()) {
    report.helper_share.resize(helper_bytes);
    report.signature.resize(task.needs_tokens ? crypto::kSignatureBytes : 0);
  }
  return report;
}

}  // namespace penrose::protocol
