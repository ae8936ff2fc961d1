#pragma once

#include <openssl/ssl.h>

#include "common/base/text.h"
#include "common/crypto/openssl.h"
#include "common/net/address.h"
#include "fleet/ohttp/encapsulation.h"
#include "fleet/protocol/routes.h"

namespace penrose::bench {

// One connection to a gateway on loopback, whose certificate it does not check. libcurl would take
// a fifth of the cores that the load shares with the aggregator.
class LeanClient {
 public:
  explicit LeanClient(const std::string& address) {
    static const crypto::Owned<SSL_CTX, SSL_CTX_free> tls(
        crypto::Check(SSL_CTX_new(TLS_client_method())));
    stream_.reset(crypto::Check(BIO_new_ssl_connect(tls.get())));
    BIO_set_conn_hostname(stream_.get(), address.c_str());
    BIO_set_conn_mode(stream_.get(), BIO_SOCK_NODELAY);
  }

  // Returns the response's body. Fails unless its status is 200.
  std::string Post(ByteView body) {
    const std::string request = fmt::format(
        "POST {} HTTP/1.1\r\nHost: localhost\r\nContent-Type: {}\r\nContent-Length: {}\r\n\r\n{}",
        protocol::kGatewayPath, ohttp::kRequestMediaType, body.size(), AsText(body));
    crypto::Check(BIO_write(stream_.get(), request.data(), static_cast<int>(request.size())));
    // A response of this size is one record.
    std::string response(2048, ' ');
    response.resize(
        std::max(BIO_read(stream_.get(), response.data(), static_cast<int>(response.size())), 0));
    if (!response.starts_with("HTTP/1.1 200"))
      Fail("the gateway answered \"{}\"", Excerpt(response));
    return response.substr(response.find("\r\n\r\n") + 4);
  }

 private:
  crypto::Owned<BIO, BIO_free_all> stream_;
};

}  // namespace penrose::bench
