#include "common/net/client.h"

#include <curl/curl.h>

#include "common/base/random.h"
#include "common/base/text.h"

namespace penrose::net {
namespace {

constexpr long kConnectSeconds = 10;
constexpr long kTorSeconds = 120;
constexpr long kStallSeconds = 30;
constexpr long kTotalSeconds = 600;

struct Download {
  std::string body;
  size_t limit = 0;
};

size_t Append(char* data, size_t /*one*/, size_t size, void* target) {
  auto* download = static_cast<Download*>(target);
  if (download->body.size() + size > download->limit) return 0;
  download->body.append(data, size);
  return size;
}

// libcurl calls this about once a second, and gives up unless it returns 0.
int IsAbandoned(void* request, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
  return static_cast<const Request*>(request)->is_abandoned() ? 1 : 0;
}

template <typename Value>
void Set(CURL* handle, CURLoption option, Value value) {
  const CURLcode result = curl_easy_setopt(handle, option, value);
  if (result != CURLE_OK) Fail("libcurl refuses an option: {}", curl_easy_strerror(result));
}

// Tor keeps streams with different SOCKS credentials on different circuits (IsolateSOCKSAuth).
void GoThroughTor(CURL* handle, const Address& proxy) {
  Set(handle, CURLOPT_PROXY, ("socks5h://" + proxy.ToString()).c_str());
  Set(handle, CURLOPT_NOPROXY, "");
  Set(handle, CURLOPT_SOCKS5_AUTH, static_cast<long>(CURLAUTH_BASIC));
  Set(handle, CURLOPT_PROXYUSERNAME, "penrose");
  Set(handle, CURLOPT_PROXYPASSWORD, ToHex(SystemRandom().Draw(16)).c_str());
  Set(handle, CURLOPT_FRESH_CONNECT, 1L);
  Set(handle, CURLOPT_FORBID_REUSE, 1L);
  Set(handle, CURLOPT_CONNECTTIMEOUT, kTorSeconds);
}

using Headers = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

// A field without a value makes libcurl leave out its own default.
Headers HeadersOf(const Request& request) {
  Headers headers(nullptr, curl_slist_free_all);
  for (const std::string& line :
       {std::string("Accept:"), std::string("Expect:"), "Content-Type: " + request.content_type,
        "Authorization: " + request.authorization}) {
    if (line.find_first_of("\r\n") != std::string::npos) Fail("a header field holds a line break");
    headers.reset(curl_slist_append(headers.release(), line.c_str()));
  }
  return headers;
}

}  // namespace

Peer Peer::From(const Settings& settings, const std::string& role) {
  return {settings.Text(role + "_url"), settings.OptionalFile(role + "_certificate")};
}

void Client::Cleanup::operator()(void* handle) const { curl_easy_cleanup(handle); }

Client::Client(Peer peer, size_t max_response_bytes)
    : url_(std::move(peer.url)),
      tor_proxy_(std::move(peer.tor_proxy)),
      max_response_bytes_(max_response_bytes) {
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  if (started != CURLE_OK) Fail("libcurl does not start: {}", curl_easy_strerror(started));
  if (!url_.starts_with("https://")) Fail("\"{}\" must start with https://", Excerpt(url_));
  if (url_.ends_with('/')) url_.pop_back();
  if (peer.certificate) {
    certificate_pem_ = ReadFile(*peer.certificate);
    if (!Contains(certificate_pem_, "-----BEGIN CERTIFICATE-----")) {
      Fail("{} is not a PEM certificate", peer.certificate->string());
    }
  }
}

Client::Handle Client::Borrow() {
  const std::scoped_lock lock(mutex_);
  if (idle_.empty()) idle_.emplace_back(curl_easy_init());
  Handle handle = std::move(idle_.back());
  idle_.pop_back();
  if (!handle) Fail("libcurl is out of memory");
  curl_easy_reset(handle.get());
  return handle;
}

void Client::Configure(void* handle, const Request& request) const {
  Set(handle, CURLOPT_URL, (url_ + request.path).c_str());
  Set(handle, CURLOPT_PROTOCOLS_STR, "https");
  Set(handle, CURLOPT_SSLVERSION, long{CURL_SSLVERSION_TLSv1_3});
  Set(handle, CURLOPT_SSL_SESSIONID_CACHE, 0L);
  Set(handle, CURLOPT_NOSIGNAL, 1L);
  Set(handle, CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
  Set(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
  Set(handle, CURLOPT_LOW_SPEED_TIME, kStallSeconds);
  Set(handle, CURLOPT_TIMEOUT, kTotalSeconds);
  // A proxy named in the environment cannot reach this machine's own servers.
  for (const std::string_view local : {"https://127.", "https://localhost:", "https://[::1]"}) {
    if (url_.starts_with(local)) Set(handle, CURLOPT_PROXY, "");
  }
  if (tor_proxy_) GoThroughTor(handle, *tor_proxy_);
  if (!certificate_pem_.empty()) {
    curl_blob trusted{const_cast<char*>(certificate_pem_.data()), certificate_pem_.size(),
                      CURL_BLOB_COPY};
    Set(handle, CURLOPT_CAINFO_BLOB, &trusted);
    Set(handle, CURLOPT_CAINFO, static_cast<const char*>(nullptr));
    Set(handle, CURLOPT_CAPATH, static_cast<const char*>(nullptr));
  }
  if (request.is_abandoned) {
    Set(handle, CURLOPT_XFERINFOFUNCTION, &IsAbandoned);
    Set(handle, CURLOPT_XFERINFODATA, &request);
    Set(handle, CURLOPT_NOPROGRESS, 0L);
  }
  if (request.method != "GET") {
    Set(handle, CURLOPT_POSTFIELDS, request.body.data());
    Set(handle, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
    Set(handle, CURLOPT_CUSTOMREQUEST, request.method.c_str());
  }
}

Response Client::Send(const Request& request) {
  Handle handle = Borrow();
  Configure(handle.get(), request);
  const Headers headers = HeadersOf(request);
  Download download{.limit = max_response_bytes_};
  std::array<char, CURL_ERROR_SIZE> detail{};
  Set(handle.get(), CURLOPT_HTTPHEADER, headers.get());
  Set(handle.get(), CURLOPT_WRITEFUNCTION, &Append);
  Set(handle.get(), CURLOPT_WRITEDATA, &download);
  Set(handle.get(), CURLOPT_ERRORBUFFER, detail.data());
  const CURLcode result = curl_easy_perform(handle.get());
  Set(handle.get(), CURLOPT_ERRORBUFFER, static_cast<char*>(nullptr));

  const char* reason = detail[0] != '\0' ? detail.data() : curl_easy_strerror(result);
  if (result == CURLE_ABORTED_BY_CALLBACK) reason = "it did not answer in time";
  if (result == CURLE_WRITE_ERROR) {
    Fail("the answer from {} is larger than {} bytes", url_, max_response_bytes_);
  }
  if (result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE) {
    Fail("{} does not show the expected TLS certificate: {}", url_, reason);
  }
  if (result != CURLE_OK) {
    Fail<Unreachable>("cannot reach {}{}: {}", url_,
                      tor_proxy_ ? " through Tor at " + tor_proxy_->ToString() : "", reason);
  }

  long status = 0;
  const char* content_type = nullptr;
  curl_off_t retry_after = 0;
  curl_easy_getinfo(handle.get(), CURLINFO_RETRY_AFTER, &retry_after);
  curl_easy_getinfo(handle.get(), CURLINFO_RESPONSE_CODE, &status);
  curl_easy_getinfo(handle.get(), CURLINFO_CONTENT_TYPE, &content_type);
  Response response{.status = static_cast<int>(status),
                    .content_type = content_type != nullptr ? content_type : "",
                    .body = std::move(download.body),
                    .retry_after_seconds = retry_after};
  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(handle));
  return response;
}

}  // namespace penrose::net
