#include "fleet/roles/aggregator/helper_client.h"

#include <numeric>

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
  if (response.status == protocol::kPeriodClosed)
    throw protocol::Refusal(protocol::kPeriodClosed, problem);
  throw net::Unreachable(problem);
}

std::vector<protocol::Outcome> HelperClient::Verify(
    std::span<const protocol::Verification> verifications) {
  std::vector<protocol::Outcome> outcomes = protocol::DecodeOutcomes(
      Call(protocol::kVerificationsPath, EncodeVerifications(task_, verifications)));
  if (outcomes.size() != verifications.size())
    Fail("the helper answered for {} reports of {}", outcomes.size(), verifications.size());
  return outcomes;
}

// The order of a release would tell the helper each batch's cohort. So the batches travel in the
// order of their reports' random ids.
std::vector<protocol::BatchShare> HelperClient::SharesFor(const protocol::ShareRequest& request) {
  std::vector<size_t> order(request.batches.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t i) {
    return std::tie(request.batches[i].part, request.batches[i].members);
  });
  protocol::ShareRequest sorted{request.period};
  for (const size_t i : order) sorted.batches.push_back(request.batches[i]);
  std::vector<protocol::BatchShare> answers =
      protocol::DecodeBatchShares(Call(protocol::kSharesPath, sorted.Encode(task_)));
  if (answers.size() != order.size())
    Fail("the helper answered for {} batches of {}", answers.size(), order.size());
  std::vector<protocol::BatchShare> shares(order.size());
  for (size_t i = 0; i < order.size(); ++i) shares[order[i]] = std::move(answers[i]);
  return shares;
}

}  // namespace penrose::aggregator
