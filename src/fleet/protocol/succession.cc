#include "fleet/protocol/succession.h"

#include "common/base/json.h"

namespace penrose::protocol {
namespace {

constexpr std::string_view kSuccessionFormat = "penrose-succession";
constexpr uint8_t kSuccessionVersion = 1;

Bytes SignedSuccession(const Task& predecessor, const Succession& succession) {
  ByteWriter content;
  content.PutSized(AsBytes(kSuccessionFormat))
      .Put(kSuccessionVersion)
      .Put(predecessor.id())
      .Put(succession.successor.id())
      .Put(static_cast<uint64_t>(succession.starts))
      .PutSized(AsBytes(succession.directory));
  return content.Finish();
}

}  // namespace

std::string Succession::Sign(const Task& predecessor, const SecretBytes& operator_key) const {
  if (crypto::VerifyingKeyOf(operator_key) != predecessor.operator_key())
    Fail("this is the wrong signing key: it does not belong to the old task's operator");
  Json json = NewDocument(kSuccessionFormat, kSuccessionVersion);
  json["predecessor"] = ToHex(predecessor.id());
  json["starts"] = starts;
  json["successor"] = Json::parse(successor.ToText());
  json["directory"] = directory;
  json["signature"] = ToHex(crypto::Sign(operator_key, SignedSuccession(predecessor, *this)));
  return ToText(json);
}

Succession Succession::Verify(const Task& predecessor, std::string_view text) {
  const Json json = ParseDocument(text, kSuccessionFormat, kSuccessionVersion);
  predecessor.RequireId(HexMember(json, "predecessor"), "the succession");
  Succession succession{IntegerMember(json, "starts"),
                        Task::Parse(ToText(Member(json, "successor"))),
                        TextMember(json, "directory")};
  if (!crypto::Verify(predecessor.operator_key(), SignedSuccession(predecessor, succession),
                      HexMember(json, "signature")))
    Fail("the succession does not bear the signature of the task's operator");
  Directory::Verify(succession.successor, succession.directory);
  return succession;
}

UnixSeconds Succession::StartIn(std::string_view text) {
  return IntegerMember(ParseDocument(text, kSuccessionFormat, kSuccessionVersion), "starts");
}

void Succession::RequireLeadsTo(const Task& task, const Directory& checked) const {
  task.RequireId(successor.id(), "the succession");
  if (!Directory::Verify(successor, directory).HasKeysOf(checked))
    Fail("the succession would give agents other keys than those of the task's servers");
}

}  // namespace penrose::protocol
