#include "fleet/roles/aggregator/helper_client.h"

#include "fleet/protocol/refusal.h"

namespace penrose::aggregator {

HelperClient::HelperClient(protocol::Task task, net::Peer helper, const Path& token_file)
    : task_(std::move(task)),
      token_(ReadSecretKey(token_file, protocol::kAggregatorTokenBytes)),
      verify_key_(protocol::VerifyKeyOf(task_, ToHex(token_.view()))),
      client_(std::move(helper), protocol::kMaxReleaseBytes) {}

Bytes HelperClient::Call(std::string_view path, ByteView message) {
  net::Response response;
  try {
    response = client_.Send({.method = "POST",
                             .path = std::string(path),
                             .content_type = std::string(protocol::kHelperMediaType),
                             .authorization = "Bearer " + ToHex(token_.view()),
                             .body = std::string(AsText(message))});
  } catch (const net::Unreachable& error) {
    Fail<net::Unreachable>("the helper: {}", error.what());
  }
  if (response.ok()) return ToBytes(AsBytes(response.body));
  const std::string problem =
      fmt::format("the helper at {} refused: {}", client_.url(), net::DescribeProblem(response));
  if (response.status >= 500) throw net::Unreachable(problem);
  if (response.status == protocol::kPeriodClosed)
    throw protocol::Refusal(protocol::kPeriodClosed, problem);
  throw Error(problem);
}

std::vector<protocol::Outcome> HelperClient::Verify(
    std::span<const protocol::Verification> verifications) {
  std::vector<protocol::Outcome> outcomes = protocol::DecodeOutcomes(
      Call(protocol::kVerificationsPath, EncodeVerifications(task_, verifications)));
  if (outcomes.size() != verifications.size())
    Fail("the helper answered for {} reports of {}", outcomes.size(), verifications.size());
  return outcomes;
}

std::vector<protocol::BatchShare> HelperClient::SharesFor(ByteView request) {
  return protocol::DecodeBatchShares(Call(protocol::kSharesPath, request));
}

}  // namespace penrose::aggregator
