#include "fleet/protocol/directory.h"

#include "common/base/json.h"

namespace penrose::protocol {
namespace {

Bytes SignedContent(const Task& task, UnixSeconds expires, ByteView gateway,
                    const std::optional<crypto::VerifyingKey>& issuer) {
  ByteWriter content;
  content.PutSized(AsBytes(kDirectoryFormat))
      .Put(kDirectoryVersion)
      .Put(task.id())
      .Put(static_cast<uint64_t>(expires))
      .PutSized(gateway);
  if (issuer) content.PutSized(*issuer);
  return content.Finish();
}

}  // namespace

std::string Directory::Sign(const Task& task, const SecretBytes& operator_key) const {
  if (crypto::VerifyingKeyOf(operator_key) != task.operator_key()) {
    Fail("this is the wrong signing key: it does not belong to the task's operator");
  }
  const Bytes key_config = gateway.Encode();
  Json json = NewDocument(kDirectoryFormat, kDirectoryVersion);
  json["task"] = ToHex(task.id());
  json["expires"] = expires;
  json["gateway_key_config"] = ToHex(key_config);
  if (issuer) json["issuer_key"] = ToHex(*issuer);
  json["signature"] =
      ToHex(crypto::Sign(operator_key, SignedContent(task, expires, key_config, issuer)));
  return ToText(json);
}

Directory Directory::Verify(const Task& task, std::string_view text) {
  const Json json = ParseDocument(text, kDirectoryFormat, kDirectoryVersion);
  task.RequireId(HexMember(json, "task"), "the key directory");
  const UnixSeconds expires = IntegerMember(json, "expires");
  const Bytes key_config = HexMember(json, "gateway_key_config");
  std::optional<crypto::VerifyingKey> issuer;
  if (task.parameters().needs_tokens)
    issuer =
        ToArray<sizeof(crypto::VerifyingKey)>(HexMember(json, "issuer_key"), "the issuer's key");
  if (!crypto::Verify(task.operator_key(), SignedContent(task, expires, key_config, issuer),
                      HexMember(json, "signature"))) {
    Fail("the key directory does not bear the signature of the task's operator");
  }
  return {expires, ohttp::KeyConfig::Decode(key_config), issuer};
}

Directory LoadDirectory(const Task& task, const Path& path) {
  const std::string text = ReadFile(path);
  return About(path.string(), [&] { return Directory::Verify(task, text); });
}

}  // namespace penrose::protocol
