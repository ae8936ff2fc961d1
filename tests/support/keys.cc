#include "support/keys.h"

#include <map>

#include "common/crypto/certificate.h"

namespace penrose::test {

const schemes::PrivateKey& PrivateKeyOf(const schemes::SchemeType& type) {
  if (&type == &PlainScheme()) return PlainKey();
  static std::map<const schemes::SchemeType*, std::unique_ptr<schemes::PrivateKey>> keys;
  std::unique_ptr<schemes::PrivateKey>& key = keys[&type];
  if (!key) key = schemes::GeneratePrivateKey(type);
  return *key;
}

const SecretBytes& OperatorKey() {
  static const SecretBytes key(SystemRandom().Draw(crypto::kSigningKeyBytes));
  return key;
}

const crypto::HpkeKeyPair& HelperKey() {
  static const crypto::HpkeKeyPair key{SecretBytes(SystemRandom().Draw(crypto::kHpkeKeyBytes))};
  return key;
}

const crypto::RsaPrivateKey& RsaKey() {
  static const auto key = crypto::RsaPrivateKey::Generate();
  return key;
}

protocol::TokenKey TokenKeyFor(const protocol::Task& task, protocol::Period period) {
  return {task, period, RsaKey().public_key()};
}

protocol::Token NewToken(const protocol::Task& task, protocol::Period period) {
  SystemRandom random;
  const protocol::TokenKey key = TokenKeyFor(task, period);
  const protocol::PendingToken pending = key.Begin(random);
  return key.Finish(pending, RsaKey().BlindSign(pending.blinding.blinded_message));
}

protocol::TaskParameters SmallParameters() {
  return {.layout = &profile::Layout::Compact(), .period_seconds = 100, .min_cohort = 3};
}

protocol::Task NewTask(protocol::TaskParameters parameters) {
  parameters.scheme = &PlainScheme();
  return NewEncryptedTask(parameters);
}

protocol::Task NewEncryptedTask(const protocol::TaskParameters& parameters) {
  return {parameters, PrivateKeyOf(*parameters.scheme).PublicParts(),
          crypto::VerifyingKeyOf(OperatorKey()), HelperKey().public_key()};
}

profile::Profile ProfileWith(size_t duration_bin) {
  const profile::Layout& layout = *SmallParameters().layout;
  profile::Profile slots(layout.slots());
  slots.at(layout.Named("activity").offset) = layout.mass();
  slots.at(layout.Named("kernel_duration").offset + duration_bin) = layout.mass();
  return slots;
}

Bytes ReleaseOf(const protocol::Task& task, ByteView sealed) {
  SystemRandom random;
  const std::unique_ptr<schemes::Sum> sum = task.scheme().NewSum();
  sum->Add(sealed);
  return sum->Release(random);
}

profile::Profile Open(const protocol::Task& task, ByteView released) {
  return PrivateKeyOf(*task.parameters().scheme).Open(task.layout(), released);
}

profile::Fingerprint FingerprintOf(uint64_t application) {
  return profile::Fingerprint::Decode(SeededRandom(application).Draw(profile::Fingerprint::kBytes));
}

profile::Fingerprint Altered(const profile::Fingerprint& original, size_t first, size_t positions) {
  profile::Fingerprint::Values values = original.values();
  for (size_t i = first; i < first + positions; ++i)
    values.at(i % values.size()) += static_cast<uint16_t>(1 + first);
  return profile::Fingerprint(values);
}

Endpoint::Endpoint() {
  options = {.listen = {"127.0.0.1", 0},
             .certificate = folder_.path() / "crt",
             .private_key = folder_.path() / "key"};
  const crypto::TlsIdentity identity = crypto::NewTlsIdentity("test", {"127.0.0.1"});
  WriteFile(options.certificate, identity.certificate_pem);
  WriteSecretFile(options.private_key, identity.private_key_pem);
}

}  // namespace penrose::test
