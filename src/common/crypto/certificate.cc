#include "common/crypto/certificate.h"

#include <openssl/evp.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "common/base/bytes.h"
#include "common/crypto/bignum.h"

namespace penrose::crypto {
namespace {

constexpr long kDaySeconds = 86400;

void AddExtension(X509* certificate, int id, const char* value) {
  const Owned<X509_EXTENSION, X509_EXTENSION_free> extension(
      Check(X509V3_EXT_conf_nid(nullptr, nullptr, id, value)));
  Check(X509_add_ext(certificate, extension.get(), -1));
}

void AddHosts(X509* certificate, const std::vector<std::string>& hosts) {
  const Owned<GENERAL_NAMES, GENERAL_NAMES_free> names(Check(GENERAL_NAMES_new()));
  for (const std::string& host : hosts) {
    const Owned<ASN1_OCTET_STRING, ASN1_OCTET_STRING_free> address(a2i_IPADDRESS(host.c_str()));
    Check(sk_GENERAL_NAME_push(
        names.get(), Check(a2i_GENERAL_NAME(nullptr, nullptr, nullptr,
                                            address ? GEN_IPADD : GEN_DNS, host.c_str(), 0))));
  }
  Check(X509_add1_ext_i2d(certificate, NID_subject_alt_name, names.get(), 0, 0));
}

template <typename Write>
std::string ToPem(const Write& write) {
  const Owned<BIO, BIO_free> memory(Check(BIO_new(BIO_s_secmem())));
  Check(write(memory.get()));
  std::string pem(BIO_ctrl_pending(memory.get()), '\0');
  Check(BIO_read(memory.get(), pem.data(), static_cast<int>(pem.size())));
  return pem;
}

}  // namespace

TlsIdentity NewTlsIdentity(const std::string& common_name, const std::vector<std::string>& hosts) {
  const Owned<EVP_PKEY, EVP_PKEY_free> key(
      Check(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256")));
  const Owned<X509, X509_free> owner(Check(X509_new()));
  X509* certificate = owner.get();
  Check(X509_set_version(certificate, X509_VERSION_3));
  BigNum serial;
  Check(BN_rand(serial, 127, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY));
  Check(BN_to_ASN1_INTEGER(serial, X509_get_serialNumber(certificate)));
  // Backdated by a day for peers whose clocks are behind.
  Check(X509_gmtime_adj(X509_getm_notBefore(certificate), -kDaySeconds));
  Check(X509_gmtime_adj(X509_getm_notAfter(certificate), 3653 * kDaySeconds));
  X509_NAME* name = X509_get_subject_name(certificate);
  Check(X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_UTF8, AsBytes(common_name).data(),
                                   static_cast<int>(common_name.size()), -1, 0));
  Check(X509_set_issuer_name(certificate, name));
  Check(X509_set_pubkey(certificate, key.get()));
  AddExtension(certificate, NID_basic_constraints, "critical,CA:FALSE");
  AddExtension(certificate, NID_ext_key_usage, "serverAuth");
  AddHosts(certificate, hosts);
  Check(X509_sign(certificate, key.get(), EVP_sha256()));
  return {.certificate_pem = ToPem([&](BIO* out) { return PEM_write_bio_X509(out, certificate); }),
          .private_key_pem = ToPem([&](BIO* out) {
            return PEM_write_bio_PrivateKey(out, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
          })};
}

}  // namespace penrose::crypto
