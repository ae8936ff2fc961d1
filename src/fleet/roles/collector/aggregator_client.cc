#include "fleet/roles/collector/aggregator_client.h"

#include "common/base/text.h"
#include "fleet/protocol/routes.h"

namespace penrose::collector {

AggregatorClient::AggregatorClient(const Options& options, Store& store)
    : task_(&options.task),
      store_(&store),
      token_(ReadSecretKey(options.aggregator_token, protocol::kCollectorTokenBytes)),
      client_(options.aggregator, protocol::kMaxReleaseBytes) {}

net::Response AggregatorClient::Call(net::Request request) {
  request.authorization = "Bearer " + ToHex(token_.view());
  net::Response response = client_.Send(request);
  if (response.ok()) return response;
  const std::string problem = fmt::format("the aggregator at {} refused: {}", client_.url(),
                                          net::DescribeProblem(response));
  if (response.status >= 500) throw net::Unreachable(problem);
  throw Error(problem);
}

void AggregatorClient::PublishCatalog(std::span<const protocol::CatalogEntry> catalog) {
  const Bytes message = protocol::EncodeCatalog(*task_, catalog);
  Call({.method = "PUT",
        .path = std::string(protocol::kCatalogPath),
        .content_type = std::string(protocol::kCatalogMediaType),
        .body = std::string(AsText(message))});
}

std::vector<protocol::Period> AggregatorClient::Collect(const schemes::PrivateKey& key,
                                                        const Log& log) {
  std::vector<protocol::Period> collected;
  while (true) {
    const protocol::Period last = store_->LastPeriod().value_or(-1);
    const net::Response response =
        Call({.method = "GET", .path = fmt::format("{}{}", protocol::kReleaseAfterPath, last)});
    if (response.status == 204) return collected;
    const protocol::Release release = protocol::Release::Decode(*task_, AsBytes(response.body));
    if (release.period <= last)
      Fail("the aggregator sent period {} when asked for one after {}", release.period, last);

    const std::vector<CohortResult> results = DecryptRelease(*task_, key, release);
    store_->AddPeriod(release.period, results);
    collected.push_back(release.period);
    log.Info(
        fmt::format("stored period {}: {}", release.period, Count(std::ssize(results), "cohort")));
    for (const CohortResult& result : results) {
      if (!result.quarantine.empty())
        log.Warn(
            fmt::format("quarantined a sum of period {}: {}", release.period, result.quarantine));
    }
  }
}

}  // namespace penrose::collector
