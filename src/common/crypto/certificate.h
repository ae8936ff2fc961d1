#pragma once

#include <string>
#include <vector>

namespace penrose::crypto {

struct TlsIdentity {
  std::string certificate_pem;
  std::string private_key_pem;
};

// A self-signed P-256 server certificate for `hosts` (DNS names or IP addresses), valid for ten
// years. Peers trust the certificate itself, so no authority exists that could impersonate a role.
TlsIdentity NewTlsIdentity(const std::string& common_name, const std::vector<std::string>& hosts);

}  // namespace penrose::crypto
