#include "fleet/protocol/helper_messages.h"
#include "fleet/roles/helper/batches.h"
#include "fleet/roles/helper/verification.h"
#include "fleet/schemes/prio3/private_key.h"
#include "fleet/schemes/prio3/scheme.h"
#include "fuzz/targets.h"

namespace penrose::fuzz {
namespace {

// One report on its way through both parties. All but HPKE's ephemeral keys is the same in every
// run.
struct Prio3World {
  Prio3World() {
    SealParts(task, {slots}, random, report);
    accepted = task.scheme().Accept(report.profile, report.id, verify_key);
    verification = {protocol::ReportShare::Of(report), {accepted.verifier_share}};
    verified = Verify(verification);
  }

  helper::Verified Verify(const protocol::Verification& given) const {
    return helper::VerifyReport(task, helper_key, nullptr, verify_key, given);
  }

  SeededRandom random{1};
  schemes::prio3::PrivateKey collector_key{SecretBytes(Bytes(32, 3))};
  crypto::HpkeKeyPair helper_key{SecretBytes(Bytes(32, 4))};
  Bytes verify_key = Bytes(32, 5);
  protocol::Task task{
      {.layout = &profile::Layout::Compact(), .min_cohort = 1, .scheme = &schemes::prio3::Type()},
      collector_key.PublicParts(),
      {},
      helper_key.public_key()};
  profile::Profile slots = profile::Profile(task.layout().slots());
  protocol::Report report{.period = 7};
  schemes::Accepted accepted;
  protocol::Verification verification;
  helper::Verified verified;
};

void AddShares(Prio3World& w, std::vector<Decoder>& all) {
  all.push_back({"prio3", "report", w.report.Encode(), [&](ByteView in) {
                   const auto report = protocol::Report::Decode(in);
                   Promise(report.Encode().size() == in.size());
                   const auto own = w.task.scheme().Accept(report.profile, report.id, w.verify_key);
                   const helper::Verified verified =
                       w.Verify({protocol::ReportShare::Of(report), {own.verifier_share}});
                   // No change to a share gets past both parties.
                   if (verified.messages.fleet == own.expected_message)
                     Same(report.profile, w.report.profile);
                 }});
  // Behind the encryption, which a fuzzer cannot pass.
  const Bytes share = w.verification.report.Decrypt(w.task, w.helper_key).fleet;
  all.push_back({"prio3", "helper's share", share, [&](ByteView in) {
                   const auto verified = w.task.scheme().for_helper().Verify(
                       in, w.report.id, w.verify_key, w.accepted.verifier_share);
                   Same(verified.seed, w.verified.report.seeds.fleet);
                 }});
  all.push_back({"prio3", "released share", Bytes(8 * w.slots.size()), [&](ByteView in) {
                   if (in.empty()) Fail("HPKE takes no empty message");
                   const Bytes sealed =
                       crypto::SealTo(ToArray<32>(w.collector_key.PublicParts()[0], "the key"),
                                      AsBytes(schemes::prio3::kReleasedShareInfo), in);
                   const Bytes both = ByteWriter().Put(sealed).Put(sealed).Finish();
                   Promise(w.collector_key.Open(w.task.layout(), both).size() == w.slots.size());
                 }});
  all.push_back({"prio3", "task", ToBytes(AsBytes(w.task.ToText())), [](ByteView in) {
                   const auto task = protocol::Task::Parse(AsText(in));
                   Same(protocol::Task::Parse(task.ToText()).id(), task.id());
                 }});
}

void AddHelperMessages(Prio3World& w, std::vector<Decoder>& all) {
  all.push_back({"prio3", "verifications", EncodeVerifications(w.task, {&w.verification, 1}),
                 [&](ByteView in) {
                   const auto verifications = DecodeVerifications(w.task, in);
                   Same(EncodeVerifications(w.task, verifications), in);
                   for (const protocol::Verification& verification : verifications)
                     Same(w.Verify(verification).report.seeds.fleet, w.verified.report.seeds.fleet);
                 }});
  all.push_back({"prio3", "outcomes",
                 EncodeOutcomes(std::vector<protocol::Outcome>{{.messages = w.verified.messages},
                                                               {protocol::kTokenSpent, "why"}}),
                 [](ByteView in) { Same(EncodeOutcomes(protocol::DecodeOutcomes(in)), in); }});
  const protocol::ShareRequest example{7, {{.members = {w.verified.report.member}}}};
  all.push_back({"prio3", "share request", example.Encode(w.task), [&](ByteView in) {
                   const auto request = protocol::ShareRequest::Decode(w.task, in);
                   Same(request.Encode(w.task), in);
                   const auto parts_of = [&](const protocol::Batch& batch) {
                     const helper::HeldPart part{0, w.verified.report.seeds.fleet};
                     return std::vector(batch.members.size(), std::optional(part));
                   };
                   SystemRandom random;
                   for (const auto& share : helper::ShareBatches(w.task, request, parts_of, random))
                     Promise(share.sealed.empty() != share.refusal.empty());
                 }});
  all.push_back(
      {"prio3", "batch shares",
       EncodeBatchShares(std::vector<protocol::BatchShare>{{{1, 2}}, {{}, "why"}}),
       [](ByteView in) { Same(EncodeBatchShares(protocol::DecodeBatchShares(in)), in); }});
}

}  // namespace

void AddPrio3Decoders(std::vector<Decoder>& all) {
  static Prio3World world;
  AddShares(world, all);
  AddHelperMessages(world, all);
}

}  // namespace penrose::fuzz
