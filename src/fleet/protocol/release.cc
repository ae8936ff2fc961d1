#include "fleet/protocol/release.h"

#include "common/base/error.h"

namespace penrose::protocol {
namespace {

constexpr uint8_t kReleaseVersion = 1;
// The end of the year 9999.
constexpr UnixSeconds kLastTime = 253'402'300'799;

}  // namespace

Release Release::Decode(const Task& task, ByteView message) {
  constexpr std::string_view kWhat = "the release";
  ByteReader in(message, kWhat);
  in.ExpectVersion(kReleaseVersion);
  task.RequireId(in.Take(sizeof(TaskId)), kWhat);
  Release release{.period = static_cast<Period>(in.Take<uint64_t>())};
  if (release.period < 0 || release.period > task.OpenPeriod(kLastTime)) {
    Fail("{} is for the impossible period {}", kWhat, release.period);
  }
  const size_t sum_bytes = task.parameters().scheme->costs(task.layout()).released_bytes;
  for (auto left = in.Take<uint32_t>(); left > 0; --left) {
    release.sums.push_back({.cohort = {in.TakeArray<sizeof(ApplicationId)>(),
                                       profile::GpuModel::FromId(in.Take<uint16_t>())},
                            .reports = static_cast<int64_t>(in.Take<uint64_t>()),
                            .profile = ToBytes(in.Take(sum_bytes))});
  }
  in.ExpectEnd();
  return release;
}

Bytes Release::Encode(const Task& task) const {
  ByteWriter out;
  out.Put(kReleaseVersion)
      .Put(task.id())
      .Put(static_cast<uint64_t>(period))
      .Put(static_cast<uint32_t>(sums.size()));
  for (const ReleasedSum& sum : sums) {
    out.Put(sum.cohort.application)
        .Put(sum.cohort.gpu.id())
        .Put(static_cast<uint64_t>(sum.reports))
        .Put(sum.profile);
  }
  return out.Finish();
}

}  // namespace penrose::protocol
