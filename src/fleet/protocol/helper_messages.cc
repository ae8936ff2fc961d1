#include "fleet/protocol/helper_messages.h"

#include "common/base/error.h"

namespace penrose::protocol {
namespace {

constexpr uint8_t kHelperMessageVersion = 1;
constexpr size_t kVerifyKeyBytes = 32;
constexpr size_t kMemberBytes = sizeof(Period) + sizeof(ReportId);

ByteWriter NewAnswer() {
  ByteWriter out;
  out.Put(kHelperMessageVersion);
  return out;
}

ByteWriter NewRequest(const Task& task) { return NewAnswer().Put(task.id()); }

ByteReader OpenAnswer(ByteView message, std::string_view what) {
  ByteReader in(message, what);
  in.ExpectVersion(kHelperMessageVersion);
  return in;
}

ByteReader OpenRequest(const Task& task, ByteView message, std::string_view what) {
  ByteReader in = OpenAnswer(message, what);
  task.RequireId(in.Take(sizeof(TaskId)), what);
  return in;
}

// The limit keeps the arithmetic of buckets from overflowing.
Period TakePeriod(ByteReader& in) {
  const auto period = in.Take<uint64_t>();
  if (period > INT64_MAX / 2) Fail("there is no period {}", period);
  return static_cast<Period>(period);
}

Level TakeLevel(ByteReader& in) {
  const auto level = in.Take<Level>();
  if (level > kLastLevel) Fail("the level {} is beyond the ladder", level);
  return level;
}

ByPart<Bytes> TakeParts(ByteReader& in) {
  return {ToBytes(in.TakeSized()), ToBytes(in.TakeSized())};
}

}  // namespace

SecretBytes VerifyKeyOf(const Task& task, std::string_view bearer_token) {
  return crypto::Hkdf(task.id(), AsBytes(bearer_token), "penrose-verify-key", kVerifyKeyBytes);
}

Bytes EncodeVerifications(const Task& task, std::span<const Verification> verifications) {
  ByteWriter out = NewRequest(task);
  for (const auto& [report, verifier_shares] : verifications) {
    out.Put(static_cast<uint64_t>(report.period))
        .Put(report.id)
        .Put(report.reach)
        .PutSized(report.token)
        .PutSized(report.helper_share)
        .Put(report.rest_digest)
        .PutSized(report.signature)
        .PutSized(verifier_shares.fleet)
        .PutSized(verifier_shares.application);
  }
  return out.Finish();
}

std::vector<Verification> DecodeVerifications(const Task& task, ByteView message) {
  std::vector<Verification> verifications;
  for (ByteReader in = OpenRequest(task, message, "the request to verify"); !in.empty();) {
    verifications.push_back({{.period = TakePeriod(in),
                              .id = in.TakeArray<sizeof(ReportId)>(),
                              .reach = TakeLevel(in),
                              .token = ToBytes(in.TakeSized()),
                              .helper_share = ToBytes(in.TakeSized()),
                              .rest_digest = in.TakeArray<sizeof(crypto::Digest)>(),
                              .signature = ToBytes(in.TakeSized())},
                             TakeParts(in)});
  }
  return verifications;
}

Bytes EncodeOutcomes(std::span<const Outcome> outcomes) {
  ByteWriter out = NewAnswer();
  for (const auto& [status, refusal, messages] : outcomes) {
    out.Put<uint16_t>(status)
        .PutSized(AsBytes(refusal))
        .PutSized(messages.fleet)
        .PutSized(messages.application);
  }
  return out.Finish();
}

std::vector<Outcome> DecodeOutcomes(ByteView message) {
  std::vector<Outcome> outcomes;
  for (ByteReader in = OpenAnswer(message, "the helper's answer"); !in.empty();) {
    const auto status = static_cast<Status>(in.Take<uint16_t>());
    if (std::ranges::count(
            std::array{kAccepted, kNotAdmitted, kTokenSpent, kPeriodClosed, kUnprocessable},
            status) == 0)
      Fail("the helper's answer has the status {}", static_cast<int>(status));
    outcomes.push_back({status, std::string(AsText(in.TakeSized())), TakeParts(in)});
  }
  return outcomes;
}

Bytes EncodeMembers(std::span<const ReportKey> members) {
  ByteWriter out;
  for (const auto& [period, id] : members) out.Put(static_cast<uint64_t>(period)).Put(id);
  return out.Finish();
}

std::vector<ReportKey> DecodeMembers(ByteView bytes) {
  std::vector<ReportKey> members;
  for (ByteReader in(bytes, "the list of reports"); !in.empty();)
    members.push_back({TakePeriod(in), in.TakeArray<sizeof(ReportId)>()});
  return members;
}

ShareRequest ShareRequest::Decode(const Task& task, ByteView message) {
  ByteReader in = OpenRequest(task, message, "the request for shares");
  ShareRequest request{.period = TakePeriod(in)};
  while (!in.empty()) {
    const auto part = in.Take<uint8_t>();
    if (part >= task.parameters().parts().size()) Fail("the task's reports have no part {}", part);
    request.batches.push_back({static_cast<Part>(part), TakeLevel(in),
                               DecodeMembers(in.Take(kMemberBytes * in.Take<uint32_t>()))});
  }
  return request;
}

Bytes ShareRequest::Encode(const Task& task) const {
  ByteWriter out = NewRequest(task);
  out.Put(static_cast<uint64_t>(period));
  for (const auto& [part, level, members] : batches) {
    out.Put(static_cast<uint8_t>(part))
        .Put(level)
        .Put(static_cast<uint32_t>(members.size()))
        .Put(EncodeMembers(members));
  }
  return out.Finish();
}

Bytes EncodeBatchShares(std::span<const BatchShare> shares) {
  ByteWriter out = NewAnswer();
  for (const auto& [sealed, refusal] : shares) out.PutSized(sealed).PutSized(AsBytes(refusal));
  return out.Finish();
}

std::vector<BatchShare> DecodeBatchShares(ByteView message) {
  std::vector<BatchShare> shares;
  for (ByteReader in = OpenAnswer(message, "the helper's shares"); !in.empty();)
    shares.push_back({ToBytes(in.TakeSized()), std::string(AsText(in.TakeSized()))});
  return shares;
}

}  // namespace penrose::protocol
