#pragma once

#include "fleet/roles/agent/reporter.h"
#include "fleet/roles/aggregator/service.h"
#include "fleet/roles/collector/aggregator_client.h"
#include "fleet/roles/collector/results.h"
#include "fleet/roles/helper/service.h"
#include "fleet/roles/issuer/service.h"
#include "fleet/roles/relay/relay.h"
#include "fleet/simulation/forgery.h"

namespace penrose::simulation {

// Every role of a new task in this process, each with its own keys, talking over TLS on free
// loopback ports. Only the clock is not real. Keys and databases go with the object.
class LoopbackFleet {
 public:
  // The period that is open at first is so many before the latest, or else the next that has the
  // same place in the ladder as `like`.
  LoopbackFleet(const protocol::TaskParameters& parameters, int64_t gpus,
                std::optional<protocol::Period> like = std::nullopt, int64_t periods_ago = 0);

  const protocol::Task& task() const { return collector_options_.task; }
  const collector::Options& collector_options() const { return collector_options_; }
  collector::Store& collector_store() { return store_; }

  void Name(const std::string& name, const profile::Fingerprint& fingerprint);
  // Instead of Name(): gives the aggregator a whole catalog, without names.
  void Publish(std::span<const protocol::CatalogEntry> catalog) {
    collector_.PublishCatalog(catalog);
  }
  // From the aggregator's database, where no collector could look.
  std::vector<protocol::CatalogEntry> Discovered() const;
  // Thread-safe.
  void Report(const profile::Observation& observation, protocol::Level reach = 0) {
    reporter_.Submit(observation, reach);
  }
  // For a task without a helper, whose ciphertexts are not bound to their report: encrypts once
  // what many GPUs then send, each under an id and a token of its own.
  protocol::Report Encrypt(const profile::Observation& observation) {
    return reporter_.Seal(observation, OpenPeriod(), std::nullopt);
  }
  void ReportEncrypted(protocol::Report report);
  // As Report(), with a token of its own. Returns whether the servers counted it.
  bool ReportFalsely(const profile::Observation& observation, Forgery forgery);
  protocol::Period OpenPeriod() const { return task().OpenPeriod(clock_.Now()); }
  // Lets the open period end and collects it. Returns that period.
  protocol::Period ClosePeriod();

 private:
  SystemRandom random_;
  ManualClock clock_;
  TemporaryFolder folder_;
  // Null under open admission.
  std::unique_ptr<issuer::Service> issuer_;
  // Null if the scheme has none.
  std::unique_ptr<helper::Service> helper_;
  aggregator::Service aggregator_;
  relay::Relay relay_;
  agent::Reporter reporter_;
  collector::Options collector_options_;
  std::unique_ptr<schemes::PrivateKey> private_key_;
  collector::Store store_;
  collector::AggregatorClient collector_;
};

}  // namespace penrose::simulation
