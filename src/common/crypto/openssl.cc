#include "common/crypto/openssl.h"

#include <openssl/err.h>

#include "common/base/error.h"

namespace penrose::crypto {

void FailInOpenSsl() {
  const char* reason = ERR_reason_error_string(ERR_get_error());
  ERR_clear_error();
  Fail("OpenSSL failed: {}", reason != nullptr ? reason : "no reason given");
}

}  // namespace penrose::crypto
