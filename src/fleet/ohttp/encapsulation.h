#pragma once

#include "common/base/error.h"
#include "common/base/random.h"
#include "fleet/ohttp/key_config.h"

// Oblivious HTTP's encapsulation of requests and responses (RFC 9458, section 4).
namespace penrose::ohttp {

constexpr std::string_view kRequestMediaType = "message/ohttp-req";
constexpr std::string_view kResponseMediaType = "message/ohttp-res";
// The problem type for a request made for another key (section 5.3).
constexpr std::string_view kKeyProblemType =
    "https://iana.org/assignments/http-problem-types#ohttp-key";

// The request was made for another key or suite, or was changed on its way.
class KeyError : public Error {
 public:
  using Error::Error;
};

// What both ends keep of one request, to protect its response.
class ResponseKey {
 public:
  ResponseKey(const crypto::HpkeContext& context, crypto::Aead aead, ByteView encapsulated_key);

  Bytes Seal(ByteView response, Random& random) const;
  // Fails unless this is the gateway's response to this request.
  Bytes Open(ByteView encapsulated_response) const;

 private:
  size_t nonce_size() const;
  std::pair<SecretBytes, SecretBytes> DeriveKeyAndNonce(ByteView response_nonce) const;

  crypto::Aead aead_;
  Bytes encapsulated_key_;
  SecretBytes secret_;
};

struct Exchange {
  // Encapsulated at the client; opened at the gateway.
  Bytes request;
  ResponseKey response_key;
};

// Each call uses a fresh key, so two encapsulations of one request cannot be linked.
Exchange Encapsulate(const KeyConfig& gateway, ByteView request,
                     const crypto::HpkeKeyPair* ephemeral_for_testing = nullptr);

// Thread-safe.
class Gateway {
 public:
  Gateway(uint8_t key_id, const SecretBytes& private_key);

  const KeyConfig& config() const { return config_; }
  // Fails with KeyError, or with Error if the request is too short to be one.
  Exchange Open(ByteView encapsulated_request) const;

 private:
  crypto::HpkeKeyPair keys_;
  KeyConfig config_;
};

}  // namespace penrose::ohttp
