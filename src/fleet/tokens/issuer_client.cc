#include "fleet/tokens/issuer_client.h"

#include "fleet/protocol/refusal.h"

namespace penrose::tokens {
namespace {

constexpr size_t kMaxAnswerBytes = 4096;
constexpr size_t kKeysRemembered = 8;

}  // namespace

IssuerClient::IssuerClient(protocol::Task task, const crypto::VerifyingKey& issuer, net::Peer peer)
    : task_(std::move(task)), issuer_(issuer), client_(std::move(peer), kMaxAnswerBytes) {}

std::string IssuerClient::Call(net::Request request) {
  request.path += "?" + protocol::TaskQuery(task_.id());
  net::Response response;
  try {
    response = client_.Send(request);
  } catch (const net::Unreachable& error) {
    Fail<net::Unreachable>("the issuer: {}", error.what());
  }
  if (response.ok()) return std::move(response.body);
  const std::string problem =
      fmt::format("the issuer at {} refused: {}", client_.url(), net::DescribeProblem(response));
  // The limit on the rate says when to come back. A quota that is used up, also a 429, does not.
  if (response.status >= 500 || (response.status == 429 && response.retry_after_seconds > 0))
    throw net::Unreachable(problem, response.retry_after_seconds);
  throw protocol::Refusal(static_cast<protocol::Status>(response.status), problem);
}

std::optional<protocol::TokenKey> IssuerClient::Remembered(protocol::Period period) {
  const std::scoped_lock lock(mutex_);
  const auto found = keys_.find(period);
  return found != keys_.end() ? std::optional(found->second) : std::nullopt;
}

protocol::TokenKey IssuerClient::KeyOf(protocol::Period period) {
  if (std::optional<protocol::TokenKey> key = Remembered(period)) return *std::move(key);
  const std::string statement =
      Call({.method = "GET", .path = fmt::format("{}{}", protocol::kTokenKeysPath, period)});
  const auto key = protocol::TokenKey::Verify(task_, period, issuer_, AsBytes(statement));
  const std::scoped_lock lock(mutex_);
  if (keys_.size() == kKeysRemembered) keys_.erase(keys_.begin());
  return keys_.try_emplace(period, key).first->second;
}

void IssuerClient::FetchAhead(protocol::Period open) {
  try {
    KeyOf(open);
  } catch (const Error&) {
    has_open_key_ = false;
    throw;
  }
  has_open_key_ = true;
  KeyOf(open + 1);
}

protocol::Token IssuerClient::Obtain(protocol::Period period, const protocol::PendingToken& pending,
                                     const SecretBytes& enrolment_key) {
  const protocol::TokenKey key = KeyOf(period);
  const std::string response = Call({.method = "POST",
                                     .path = fmt::format("{}{}", protocol::kTokensPath, period),
                                     .content_type = std::string(protocol::kTokenRequestMediaType),
                                     .authorization = "Bearer " + ToHex(enrolment_key.view()),
                                     .body = std::string(AsText(pending.Request().Encode()))});
  return key.Finish(pending, AsBytes(response));
}

}  // namespace penrose::tokens
