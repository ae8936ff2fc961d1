#include "fleet/protocol/task.h"

#include <bit>

#include "common/base/json.h"
#include "common/base/text.h"
#include "fleet/profile/fingerprint.h"

namespace penrose::protocol {
namespace {

constexpr std::string_view kTaskFormat = "penrose-task";
constexpr uint8_t kTaskVersion = 1;

// As the canonical encoding has a task without noise.
constexpr Guarantee kNoGuarantee = {0, 0};

void RequireRange(std::string_view what, int64_t value, int64_t most) {
  if (value < 1 || value > most) Fail("{} is {}; it must be from 1 to {}", what, value, most);
}

TaskId ComputeId(const TaskParameters& parameters, const crypto::PaillierPublicKey& key,
                 const crypto::VerifyingKey& operator_key) {
  parameters.Validate();
  const Guarantee guarantee = parameters.guarantee.value_or(kNoGuarantee);
  return crypto::Sha256(ByteWriter()
                            .PutSized(AsBytes(kTaskFormat))
                            .Put(kTaskVersion)
                            .PutSized(AsBytes(parameters.layout->name()))
                            .Put(parameters.layout->version())
                            .Put(static_cast<uint64_t>(parameters.period_seconds))
                            .Put(static_cast<uint64_t>(parameters.min_cohort))
                            .Put(std::bit_cast<uint64_t>(guarantee.epsilon))
                            .Put(std::bit_cast<uint64_t>(guarantee.delta))
                            .Put(static_cast<uint8_t>(parameters.needs_tokens))
                            .Put(static_cast<uint64_t>(parameters.max_reports))
                            .Put(profile::kFingerprintVersion)
                            .Put(parameters.fingerprint_seed)
                            .PutSized(key.n().ToBytes(crypto::kModulusBytes))
                            .PutSized(key.hs().ToBytes(crypto::kCiphertextBytes))
                            .PutSized(operator_key)
                            .Finish());
}

std::optional<Guarantee> GuaranteeIn(const Json& json) {
  const Json& epsilon = Member(json, "epsilon");
  const Json& delta = Member(json, "delta");
  if (epsilon.is_null() && delta.is_null()) return std::nullopt;
  if (!epsilon.is_number() || !delta.is_number())
    Fail("\"epsilon\" and \"delta\" must both be numbers, or both null");
  return Guarantee{epsilon.get<double>(), delta.get<double>()};
}

// Running such a task without its protection would break the promise that it makes to owners.
void RefuseWhatIsMissing(const Json& json) {
  const std::string admission = TextMember(json, "admission");
  if (admission != "open" && admission != "tokens")
    Fail("the task asks for the admission \"{}\", which this program lacks", Excerpt(admission));
  const int64_t version = IntegerMember(Member(json, "fingerprint"), "version");
  if (version != profile::kFingerprintVersion) {
    Fail("the task asks for fingerprint version {}, which this program cannot compute", version);
  }
}

}  // namespace

void TaskParameters::Validate() const {
  RequireRange("the period in seconds", period_seconds, kMaxPeriodSeconds);
  RequireRange("the limit on reports per period", max_reports, kMaxReportsPerPeriod);
  RequireRange("the minimum cohort", min_cohort, max_reports);
  if (!guarantee) return;
  for (const auto& [name, value, least, most] :
       {std::tuple("epsilon", guarantee->epsilon, kLeastEpsilon, kMostEpsilon),
        std::tuple("delta", guarantee->delta, kLeastDelta, kMostDelta)}) {
    if (value >= least && value <= most) continue;
    Fail("{} is {}; it must be from {} to {}", name, value, least, most);
  }
}

Task::Task(const TaskParameters& parameters, crypto::PaillierPublicKey key,
           const crypto::VerifyingKey& operator_key)
    : parameters_(parameters),
      key_(std::move(key)),
      operator_key_(operator_key),
      id_(ComputeId(parameters_, key_, operator_key_)) {}

Task Task::Parse(std::string_view text) {
  const Json json = ParseDocument(text, kTaskFormat, kTaskVersion);
  RefuseWhatIsMissing(json);
  const Json& layout = Member(json, "layout");
  const Json& paillier = Member(json, "paillier");
  const auto seed =
      ToArray<8>(HexMember(Member(json, "fingerprint"), "seed"), "the fingerprint's seed");
  Task task({.layout = &profile::Layout::Find(TextMember(layout, "name"),
                                              IntegerMember(layout, "version")),
             .period_seconds = IntegerMember(json, "period_seconds"),
             .min_cohort = IntegerMember(json, "min_cohort"),
             .max_reports = IntegerMember(json, "max_reports"),
             .fingerprint_seed = ByteReader(seed, "the seed").Take<uint64_t>(),
             .guarantee = GuaranteeIn(json),
             .needs_tokens = TextMember(json, "admission") == "tokens"},
            crypto::PaillierPublicKey(HexMember(paillier, "n"), HexMember(paillier, "hs")),
            ToArray<32>(HexMember(json, "operator_key"), "the operator's key"));
  if (HexMember(json, "id") != ToBytes(task.id())) {
    Fail(
        "the task does not match its id, so it was edited or damaged; a changed task is a new "
        "one, made with `penrose init`");
  }
  return task;
}

std::string Task::ToText() const {
  Json json = NewDocument(kTaskFormat, kTaskVersion);
  json["id"] = ToHex(id_);
  json["layout"] = {{"name", layout().name()}, {"version", layout().version()}};
  json["period_seconds"] = parameters_.period_seconds;
  json["min_cohort"] = parameters_.min_cohort;
  json["epsilon"] = parameters_.guarantee ? Json(parameters_.guarantee->epsilon) : Json();
  json["delta"] = parameters_.guarantee ? Json(parameters_.guarantee->delta) : Json();
  json["admission"] = parameters_.needs_tokens ? "tokens" : "open";
  json["max_reports"] = parameters_.max_reports;
  json["fingerprint"] = {{"version", profile::kFingerprintVersion},
                         {"seed", fmt::format("{:016x}", parameters_.fingerprint_seed)}};
  json["paillier"] = {{"n", ToHex(key_.n().ToBytes(crypto::kModulusBytes))},
                      {"hs", ToHex(key_.hs().ToBytes(crypto::kCiphertextBytes))}};
  json["operator_key"] = ToHex(operator_key_);
  return penrose::ToText(json);
}

void Task::RequireId(ByteView id, std::string_view what) const {
  if (!std::ranges::equal(id, id_)) {
    Fail("{} is for another task: {}, not {}", what, ShortId(id), ShortId(id_));
  }
}

Task LoadTask(const Path& path) {
  const std::string text = ReadFile(path);
  return About(path.string(), [&] { return Task::Parse(text); });
}

std::string ShortId(ByteView id) { return ToHex(id).substr(0, 12); }

}  // namespace penrose::protocol
