#include "fleet/protocol/task.h"

#include <bit>

#include "common/base/json.h"
#include "common/base/text.h"

namespace penrose::protocol {
namespace {

constexpr std::string_view kTaskFormat = "penrose-task";
constexpr uint8_t kTaskVersion = 2;

// What the id's encoding has for a task without noise.
constexpr Guarantee kNoGuarantee = {0, 0};

void RequireRange(std::string_view what, int64_t value, int64_t most) {
  if (value < 1 || value > most) Fail("{} is {}; it must be from 1 to {}", what, value, most);
}

TaskId ComputeId(const TaskParameters& parameters, const schemes::PublicKeyParts& key,
                 const crypto::VerifyingKey& operator_key,
                 const crypto::HpkePublicKey& helper_key) {
  parameters.Validate();
  const Guarantee guarantee = parameters.guarantee.value_or(kNoGuarantee);
  ByteWriter content;
  content.PutSized(AsBytes(kTaskFormat))
      .Put(parameters.version())
      .PutSized(AsBytes(parameters.layout->name()))
      .Put(parameters.layout->version())
      .Put(static_cast<uint64_t>(parameters.period_seconds))
      .Put(static_cast<uint64_t>(parameters.min_cohort))
      .Put(std::bit_cast<uint64_t>(guarantee.epsilon))
      .Put(std::bit_cast<uint64_t>(guarantee.delta))
      .Put(static_cast<uint8_t>(parameters.needs_tokens))
      .Put(static_cast<uint64_t>(parameters.max_reports))
      .Put(parameters.layout->fingerprint_version())
      .Put(parameters.fingerprint_seed);
  if (parameters.layout->uses_dictionary()) content.PutSized(profile::DictionaryHash());
  for (const Bytes& part : parameters.scheme->create(*parameters.layout, key, {})->public_key())
    content.PutSized(part);
  if (parameters.has_helper()) content.PutSized(helper_key);
  return crypto::Sha256(content.PutSized(operator_key).Finish());
}

std::optional<Guarantee> GuaranteeIn(const Json& json) {
  const Json& epsilon = Member(json, "epsilon");
  const Json& delta = Member(json, "delta");
  if (epsilon.is_null() && delta.is_null()) return std::nullopt;
  if (!epsilon.is_number() || !delta.is_number())
    Fail("\"epsilon\" and \"delta\" must both be numbers, or both null");
  return Guarantee{epsilon.get<double>(), delta.get<double>()};
}

// A task names its scheme by the member that holds the public key.
const schemes::SchemeType& SchemeIn(const Json& json) {
  for (const schemes::SchemeType* type : schemes::AllSchemes()) {
    if (json.contains(std::string(type->name))) return *type;
  }
  Fail("the task has no key of a scheme that this program knows, such as \"{}\"",
       schemes::DefaultScheme().name);
}

// Running such a task without its protection would break the promise that it makes to owners.
void RequireSupported(const Json& json) {
  const std::string admission = TextMember(json, "admission");
  if (admission != "open" && admission != "tokens")
    Fail("the task asks for the admission \"{}\", which this program lacks", Excerpt(admission));
}

void RequireSameRules(const Json& json, const profile::Layout& layout) {
  const int64_t version = IntegerMember(Member(json, "fingerprint"), "version");
  if (version != layout.fingerprint_version()) {
    Fail("the task asks for fingerprint version {}, but this program's {} layout has version {}",
         version, layout.name(), layout.fingerprint_version());
  }
  if (layout.uses_dictionary() &&
      HexMember(json, "dictionary_sha256") != ToBytes(profile::DictionaryHash()))
    Fail("the task asks for another dictionary of kernel families than this program has");
}

}  // namespace

std::span<const Part> TaskParameters::parts() const {
  static constexpr std::array kParts = {Part::kFleet, Part::kApplication};
  return std::span(kParts).first(has_ladder() ? 2 : 1);
}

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

Task::Task(const TaskParameters& parameters, const schemes::PublicKeyParts& key,
           const crypto::VerifyingKey& operator_key, const crypto::HpkePublicKey& helper_key)
    : parameters_(parameters),
      operator_key_(operator_key),
      helper_key_(helper_key),
      id_(ComputeId(parameters, key, operator_key, helper_key)) {
  for (const Part part : parameters.parts()) {
    const Bytes context =
        ByteWriter().Put(AsBytes("penrose")).Put(id_).Put(static_cast<uint8_t>(part)).Finish();
    schemes_[part] = parameters.scheme->create(parameters.LayoutOf(part), key, context);
  }
}

Task Task::Parse(std::string_view text) {
  const Json json = ParseDocument(text, kTaskFormat, kTaskVersion);
  RequireSupported(json);
  const profile::Layout& layout = profile::Layout::Find(
      TextMember(Member(json, "layout"), "name"), IntegerMember(Member(json, "layout"), "version"));
  RequireSameRules(json, layout);
  const schemes::SchemeType& scheme = SchemeIn(json);
  schemes::PublicKeyParts key;
  for (const std::string_view part : scheme.key_parts)
    key.push_back(HexMember(Member(json, std::string(scheme.name)), std::string(part)));
  const auto seed =
      ToArray<8>(HexMember(Member(json, "fingerprint"), "seed"), "the fingerprint's seed");
  crypto::HpkePublicKey helper_key{};
  if (scheme.has_helper)
    helper_key = ToArray<sizeof helper_key>(HexMember(json, "helper_key"), "the helper's key");
  Task task({.layout = &layout,
             .period_seconds = IntegerMember(json, "period_seconds"),
             .min_cohort = IntegerMember(json, "min_cohort"),
             .max_reports = IntegerMember(json, "max_reports"),
             .fingerprint_seed = ByteReader(seed, "the seed").Take<uint64_t>(),
             .guarantee = GuaranteeIn(json),
             .needs_tokens = TextMember(json, "admission") == "tokens",
             .scheme = &scheme},
            key, ToArray<32>(HexMember(json, "operator_key"), "the operator's key"), helper_key);
  if (HexMember(json, "id") != ToBytes(task.id()) ||
      IntegerMember(json, "version") != task.parameters().version()) {
    Fail(
        "the task does not match its id, so it was edited or damaged; a changed task is a new "
        "one, made with `penrose init`");
  }
  return task;
}

std::string Task::ToText() const {
  Json json = NewDocument(kTaskFormat, parameters_.version());
  json["id"] = ToHex(id_);
  json["layout"] = {{"name", layout().name()}, {"version", layout().version()}};
  json["period_seconds"] = parameters_.period_seconds;
  json["min_cohort"] = parameters_.min_cohort;
  json["epsilon"] = parameters_.guarantee ? Json(parameters_.guarantee->epsilon) : Json();
  json["delta"] = parameters_.guarantee ? Json(parameters_.guarantee->delta) : Json();
  json["admission"] = parameters_.needs_tokens ? "tokens" : "open";
  json["max_reports"] = parameters_.max_reports;
  json["fingerprint"] = {{"version", layout().fingerprint_version()},
                         {"seed", fmt::format("{:016x}", parameters_.fingerprint_seed)}};
  if (layout().uses_dictionary()) json["dictionary_sha256"] = ToHex(profile::DictionaryHash());
  const schemes::SchemeType& type = *parameters_.scheme;
  const schemes::PublicKeyParts key = scheme().public_key();
  for (size_t i = 0; i < key.size(); ++i)
    json[std::string(type.name)][std::string(type.key_parts[i])] = ToHex(key[i]);
  if (parameters_.has_helper()) json["helper_key"] = ToHex(helper_key_);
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
