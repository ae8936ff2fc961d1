#pragma once

#include "fleet/ohttp/binary_http.h"
#include "fleet/profile/observer.h"
#include "fleet/protocol/report.h"
#include "fleet/roles/agent/options.h"
#include "fleet/tokens/issuer_client.h"

namespace penrose::agent {

// Seals observations and sends them through the relay or Tor. Thread-safe if `random` is.
//
// All methods but Submit() try once, and fail with net::Unreachable if trying again may help.
// A reach above 0 must come from privacy::ReachOf(), over all of the GPU's reports.
class Reporter {
 public:
  // Fails if the task is weaker than the owner requires.
  Reporter(Options options, const Clock& clock, Random& random);

  // Reports for the period that is open, with a token fetched now, and returns that period once the
  // aggregator has stored the report. While a server is unavailable it tries four times.
  protocol::Period Submit(const profile::Observation& observation, protocol::Level reach = 0);

  // For a task that needs tokens.
  protocol::PendingToken BeginToken(protocol::Period period);
  protocol::HeldToken ObtainToken(protocol::Period period, const protocol::PendingToken& pending);

  protocol::Report Seal(const profile::Observation& observation, protocol::Period period,
                        const std::optional<protocol::HeldToken>& token, protocol::Level reach = 0);
  // Takes an encoded report. Fails with a protocol::Refusal if the aggregator does not count it.
  void Send(ByteView report);

  // The gateway's answer, unverified. This works after the key directory has expired too.
  std::string FetchDirectory();
  void ExtendDirectory(UnixSeconds expires) { directory_expires_ = expires; }

 private:
  void SubmitFor(const profile::Observation& observation, protocol::Period period,
                 protocol::Level reach);
  template <typename Step>
  auto WithRetries(const Step& step);
  tokens::IssuerClient& Issuer();
  void RequireCommonKey(protocol::Period period, const crypto::Digest& key_id);
  std::string AskGateway(const ohttp::BinaryRequest& request);
  std::string Exchange(const ohttp::BinaryRequest& request);

  Options options_;
  std::atomic<UnixSeconds> directory_expires_;
  const Clock* clock_;
  Random* random_;
  net::Client route_;
  std::optional<tokens::IssuerClient> issuer_;
  std::mutex mutex_;
  // The token key that the aggregator last confirmed.
  crypto::Digest common_key_{};
  std::optional<protocol::Period> marked_period_;
};

}  // namespace penrose::agent
