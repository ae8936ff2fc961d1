#include "fleet/protocol/release.h"

#include "common/base/error.h"

namespace penrose::protocol {
namespace {

constexpr uint8_t kReleaseVersion = 2;
// The end of the year 9999.
constexpr UnixSeconds kLastTime = 253'402'300'799;

// Each part is preceded by a byte that says whether it is there.
void PutPart(ByteView part, ByteWriter& out) {
  out.Put(static_cast<uint8_t>(!part.empty())).Put(part);
}

Bytes TakePart(size_t bytes, ByteReader& in) {
  const auto is_there = in.Take<uint8_t>();
  if (is_there > 1) Fail("the release is damaged");
  return ToBytes(in.Take(is_there * bytes));
}

void RequirePossible(const ReleasedSum& sum, Period period) {
  const bool has_fleet_part = !sum.profile.empty();
  const bool is_possible = IsReserved(sum.cohort.application)
                               ? sum.level == 0 && has_fleet_part && sum.application_part.empty()
                               : sum.level <= (has_fleet_part ? 0 : kLastLevel) &&
                                     (!sum.application_part.empty() || sum.level == kLastLevel);
  if (!is_possible || kLadder.at(sum.level).LastOf(period) != period)
    Fail("the release has a sum that no aggregator makes");
}

uint8_t ReleaseVersionOf(const Task& task) {
  return task.parameters().has_ladder() ? kReleaseVersion : 1;
}

}  // namespace

Release Release::Decode(const Task& task, ByteView message) {
  constexpr std::string_view kWhat = "the release";
  ByteReader in(message, kWhat);
  in.ExpectVersion(ReleaseVersionOf(task));
  task.RequireId(in.Take(sizeof(TaskId)), kWhat);
  Release release{.period = static_cast<Period>(in.Take<uint64_t>())};
  if (release.period < 0 || release.period > task.OpenPeriod(kLastTime)) {
    Fail("{} is for the impossible period {}", kWhat, release.period);
  }
  const auto bytes_of = [&](const profile::Layout& layout) {
    return task.parameters().scheme->costs(layout).released_bytes;
  };
  for (auto left = in.Take<uint32_t>(); left > 0; --left) {
    ReleasedSum& sum = release.sums.emplace_back(
        ReleasedSum{.cohort = {in.TakeArray<sizeof(ApplicationId)>(),
                               profile::GpuModel::FromId(in.Take<uint16_t>())},
                    .reports = static_cast<int64_t>(in.Take<uint64_t>())});
    if (!task.parameters().has_ladder()) {
      sum.profile = ToBytes(in.Take(bytes_of(task.layout())));
      continue;
    }
    sum.level = in.Take<Level>();
    sum.stands_for = static_cast<int64_t>(in.Take<uint64_t>());
    sum.profile = TakePart(bytes_of(task.layout()), in);
    sum.application_part = TakePart(bytes_of(*task.layout().application_part()), in);
    RequirePossible(sum, release.period);
  }
  in.ExpectEnd();
  return release;
}

Bytes Release::Encode(const Task& task) const {
  ByteWriter out;
  out.Put(ReleaseVersionOf(task))
      .Put(task.id())
      .Put(static_cast<uint64_t>(period))
      .Put(static_cast<uint32_t>(sums.size()));
  for (const ReleasedSum& sum : sums) {
    out.Put(sum.cohort.application)
        .Put(sum.cohort.gpu.id())
        .Put(static_cast<uint64_t>(sum.reports));
    if (!task.parameters().has_ladder()) {
      out.Put(sum.profile);
      continue;
    }
    out.Put(sum.level).Put(static_cast<uint64_t>(sum.stands_for));
    PutPart(sum.profile, out);
    PutPart(sum.application_part, out);
  }
  return out.Finish();
}

}  // namespace penrose::protocol
