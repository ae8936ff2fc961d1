#include "simulation/loopback_fleet.h"

#include "deployment/deployment.h"

namespace penrose::simulation {
namespace {

Path Deploy(const Path& folder, const protocol::TaskParameters& parameters, const Clock& clock,
            Random& random) {
  const net::Address any_port{"127.0.0.1", 0};
  deployment::Create(folder, {parameters, any_port, any_port, any_port}, clock, random);
  return folder;
}

// A role's options, with its peer at the port that the peer was given.
template <typename Options>
Options LoadWithPeer(const Path& folder, net::Peer Options::* peer, const net::Address& address) {
  Options options = Options::Load(folder);
  (options.*peer).url = address.Url();
  return options;
}

}  // namespace

LoopbackFleet::LoopbackFleet(const protocol::TaskParameters& parameters)
    : aggregator_(aggregator::Options::Load(Deploy(folder_.path(), parameters, clock_, random_)),
                  clock_, random_, Log::Quiet("aggregator")),
      relay_(LoadWithPeer(folder_.path(), &relay::Options::aggregator, aggregator_.address()),
             Log::Quiet("relay")),
      reporter_(LoadWithPeer(folder_.path(), &agent::Options::relay, relay_.address()), clock_,
                random_),
      collector_options_(
          LoadWithPeer(folder_.path(), &collector::Options::aggregator, aggregator_.address())),
      private_key_(collector::LoadPrivateKey(collector_options_)),
      store_(collector_options_.database, task().id()),
      collector_(collector_options_, store_) {}

void LoopbackFleet::Name(const std::string& name, const profile::Fingerprint& fingerprint) {
  store_.AddFingerprints(name, std::span(&fingerprint, 1), random_);
  collector_.PublishCatalog();
}

protocol::Period LoopbackFleet::ClosePeriod() {
  const protocol::Period period = task().OpenPeriod(clock_.Now());
  clock_.Advance(task().parameters().period_seconds);
  collector_.Collect(private_key_, Log::Quiet("collector"));
  return period;
}

}  // namespace penrose::simulation
