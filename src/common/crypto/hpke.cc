#include "common/crypto/hpke.h"

#include <keyhi.h>
#include <nss.h>
#include <openssl/evp.h>
#include <pk11pub.h>
#include <prerror.h>

#include "common/base/error.h"
#include "common/crypto/openssl.h"

namespace penrose::crypto {
namespace {

using PublicKey = Owned<SECKEYPublicKey, SECKEY_DestroyPublicKey>;

void CheckNss(bool succeeded) {
  if (succeeded) return;
  const char* name = PR_ErrorToName(PR_GetError());
  Fail("NSS failed: {}", name != nullptr ? name : "no reason given");
}

void CheckNss(SECStatus status) { CheckNss(status == SECSuccess); }

void StartNss() {
  static const SECStatus status = NSS_NoDB_Init(nullptr);
  CheckNss(status);
}

// NSS takes inputs through a non-const pointer, and does not write to them.
SECItem Item(ByteView bytes) {
  return {siBuffer, const_cast<uint8_t*>(bytes.data()), static_cast<unsigned>(bytes.size())};
}

Bytes Copy(const SECItem* item) { return ToBytes({item->data, item->len}); }

Bytes CopyAndFree(SECItem* item) {
  Bytes bytes = Copy(item);
  SECITEM_ZfreeItem(item, PR_TRUE);
  return bytes;
}

PublicKey ImportPublicKey(const HpkeContextStr* context, const HpkePublicKey& key) {
  SECKEYPublicKey* imported = nullptr;
  CheckNss(PK11_HPKE_Deserialize(context, key.data(), kHpkeKeyBytes, &imported));
  return PublicKey(imported);
}

// NSS imports X25519 private keys only as PKCS #8 around an ECPrivateKey (RFC 5915) on the curve
// 1.3.6.1.4.1.11591.15.1, with the public key included.
SecretBytes ToPkcs8(ByteView private_key, const HpkePublicKey& public_key) {
  return SecretBytes(
      ByteWriter()
          .Put(FromHex("3067020100301406072a8648ce3d020106092b06010401da470f01044c304a0201010420"))
          .Put(private_key)
          .Put(FromHex("a123032100"))
          .Put(public_key)
          .Finish());
}

}  // namespace

struct HpkeKeyPair::NssKeys {
  Owned<SECKEYPrivateKey, SECKEY_DestroyPrivateKey> private_key;
};

HpkeKeyPair::HpkeKeyPair(const SecretBytes& private_key) {
  RequireSize(private_key.view(), kHpkeKeyBytes, "the HPKE private key");
  const Owned<EVP_PKEY, EVP_PKEY_free> pair(Check(EVP_PKEY_new_raw_private_key(
      EVP_PKEY_X25519, nullptr, private_key.view().data(), kHpkeKeyBytes)));
  size_t size = public_key_.size();
  Check(EVP_PKEY_get_raw_public_key(pair.get(), public_key_.data(), &size));

  StartNss();
  const Owned<PK11SlotInfo, PK11_FreeSlot> slot(PK11_GetInternalSlot());
  CheckNss(slot != nullptr);
  const SecretBytes pkcs8 = ToPkcs8(private_key.view(), public_key_);
  SECItem item = Item(pkcs8.view());
  SECKEYPrivateKey* imported = nullptr;
  CheckNss(PK11_ImportDERPrivateKeyInfoAndReturnKey(slot.get(), &item, nullptr, nullptr, PR_FALSE,
                                                    PR_FALSE, KU_ALL, &imported, nullptr));
  keys_ = std::make_shared<NssKeys>(NssKeys{decltype(NssKeys::private_key)(imported)});
}

void HpkeContext::Destroy::operator()(HpkeContextStr* context) const {
  PK11_HPKE_DestroyContext(context, PR_TRUE);
}

HpkeContext::HpkeContext(Aead aead) {
  StartNss();
  context_.reset(PK11_HPKE_NewContext(HpkeDhKemX25519Sha256, HpkeKdfHkdfSha256,
                                      static_cast<HpkeAeadId>(aead), nullptr, nullptr));
  CheckNss(context_ != nullptr);
}

HpkeContext HpkeContext::ForSender(Aead aead, const HpkePublicKey& recipient, ByteView info,
                                   const HpkeKeyPair* ephemeral_for_testing) {
  HpkeContext sender(aead);
  HpkeContextStr* context = sender.context_.get();
  PublicKey ephemeral_public;
  SECKEYPrivateKey* ephemeral_private = nullptr;
  if (ephemeral_for_testing != nullptr) {
    ephemeral_public = ImportPublicKey(context, ephemeral_for_testing->public_key());
    ephemeral_private = ephemeral_for_testing->keys_->private_key.get();
  }
  const SECItem info_item = Item(info);
  CheckNss(PK11_HPKE_SetupS(context, ephemeral_public.get(), ephemeral_private,
                            ImportPublicKey(context, recipient).get(), &info_item));
  return sender;
}

std::optional<HpkeContext> HpkeContext::ForRecipient(Aead aead, const HpkeKeyPair& recipient,
                                                     ByteView encapsulated_key, ByteView info) {
  HpkeContext receiver(aead);
  HpkeContextStr* context = receiver.context_.get();
  const SECItem key_item = Item(encapsulated_key);
  const SECItem info_item = Item(info);
  if (PK11_HPKE_SetupR(context, ImportPublicKey(context, recipient.public_key()).get(),
                       recipient.keys_->private_key.get(), &key_item, &info_item) != SECSuccess) {
    return std::nullopt;
  }
  return receiver;
}

Bytes HpkeContext::EncapsulatedKey() const {
  return Copy(PK11_HPKE_GetEncapPubKey(context_.get()));
}

Bytes HpkeContext::Seal(ByteView plaintext) {
  const SECItem no_associated_data = Item({});
  const SECItem item = Item(plaintext);
  SECItem* sealed = nullptr;
  CheckNss(PK11_HPKE_Seal(context_.get(), &no_associated_data, &item, &sealed));
  return CopyAndFree(sealed);
}

std::optional<Bytes> HpkeContext::Open(ByteView sealed) {
  const SECItem no_associated_data = Item({});
  const SECItem item = Item(sealed);
  SECItem* plaintext = nullptr;
  if (sealed.size() <= kAeadTagBytes ||
      PK11_HPKE_Open(context_.get(), &no_associated_data, &item, &plaintext) != SECSuccess) {
    return std::nullopt;
  }
  return CopyAndFree(plaintext);
}

SecretBytes HpkeContext::Export(std::string_view label, size_t size) const {
  const SECItem item = Item(AsBytes(label));
  PK11SymKey* exported = nullptr;
  CheckNss(PK11_HPKE_ExportSecret(context_.get(), &item, static_cast<unsigned>(size), &exported));
  const Owned<PK11SymKey, PK11_FreeSymKey> key(exported);
  CheckNss(PK11_ExtractKeyValue(key.get()));
  return SecretBytes(Copy(PK11_GetKeyData(key.get())));
}

Bytes SealTo(const HpkePublicKey& recipient, ByteView info, ByteView plaintext) {
  HpkeContext sender = HpkeContext::ForSender(Aead::kAes128Gcm, recipient, info);
  return ByteWriter().Put(sender.EncapsulatedKey()).Put(sender.Seal(plaintext)).Finish();
}

std::optional<Bytes> OpenWith(const HpkeKeyPair& recipient, ByteView info, ByteView sealed) {
  if (sealed.size() < kHpkeOverheadBytes) return std::nullopt;
  std::optional<HpkeContext> receiver =
      HpkeContext::ForRecipient(Aead::kAes128Gcm, recipient, sealed.first(kHpkeKeyBytes), info);
  return receiver ? receiver->Open(sealed.subspan(kHpkeKeyBytes)) : std::nullopt;
}

}  // namespace penrose::crypto
