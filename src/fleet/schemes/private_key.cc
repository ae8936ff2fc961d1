#include "fleet/schemes/private_key.h"

#include "common/base/error.h"
#include "fleet/schemes/paillier/private_key.h"
#include "fleet/schemes/paillier/scheme.h"
#include "fleet/schemes/prio3/private_key.h"
#include "fleet/schemes/prio3/scheme.h"

// These are not members of SchemeType, since every role can reach that.
namespace penrose::schemes {

std::unique_ptr<PrivateKey> GeneratePrivateKey(const SchemeType& type) {
  if (&type == &paillier::Type())
    return std::make_unique<paillier::PrivateKey>(paillier::PrivateKey::Generate());
  if (&type == &prio3::Type()) {
    return std::make_unique<prio3::PrivateKey>(
        SecretBytes(SystemRandom().Draw(crypto::kHpkeKeyBytes)));
  }
  Fail("this program cannot make keys for the scheme {}", type.name);
}

std::unique_ptr<PrivateKey> ReadPrivateKey(const SchemeType& type, const PublicKeyParts& public_key,
                                           const Path& file) {
  if (&type == &paillier::Type()) {
    const SecretBytes saved = ReadSecretKey(file, paillier::PrivateKey::kSavedBytes);
    return About(file.string(), [&] {
      return std::make_unique<paillier::PrivateKey>(
          paillier::PrivateKey::Restore(saved, paillier::FromParts(public_key)));
    });
  }
  if (&type == &prio3::Type()) {
    auto key = std::make_unique<prio3::PrivateKey>(ReadSecretKey(file, crypto::kHpkeKeyBytes));
    if (key->PublicParts() != public_key) {
      Fail("{}: this is the wrong private key: it does not belong to the task's public key",
           file.string());
    }
    return key;
  }
  Fail("this program cannot read keys of the scheme {}", type.name);
}

}  // namespace penrose::schemes
