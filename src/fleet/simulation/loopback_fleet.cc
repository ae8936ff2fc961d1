#include "fleet/simulation/loopback_fleet.h"

#include "fleet/deployment/deployment.h"

namespace penrose::simulation {
namespace {

// Clear of the grace time after a period's end.
UnixSeconds StartingTime(int64_t seconds, std::optional<protocol::Period> like,
                         int64_t periods_ago) {
  protocol::Period open = (SystemClock().Now() / seconds) - 1 - periods_ago;
  while (like && (open - *like) % protocol::kLadder.back().periods != 0) ++open;
  return ((open + 1) * seconds) + (seconds / 2);
}

// A whole fleet's requests come from one address, and a month's within seconds.
template <typename Options>
Options WithoutRateLimit(Options options) {
  options.server.max_requests_per_minute = 0;
  return options;
}

// Returns the issuer, if the task needs one.
std::unique_ptr<issuer::Service> Deploy(const Path& folder,
                                        const protocol::TaskParameters& parameters, int64_t gpus,
                                        const Clock& clock, Random& random) {
  deployment::Plan plan{.task = parameters, .first_quota = gpus};
  for (const std::string_view role : deployment::kServerRoles)
    plan.addresses.emplace(role, net::Address{"127.0.0.1", 0});
  deployment::Create(folder, plan, clock, random);
  if (!parameters.needs_tokens) return nullptr;
  return std::make_unique<issuer::Service>(WithoutRateLimit(issuer::Options::Load(folder)), clock,
                                           Log::Quiet("issuer"));
}

template <typename Options>
Options WithIssuer(Options options, const issuer::Service* issuer) {
  if (issuer != nullptr) options.issuer.url = issuer->address().Url();
  return options;
}

aggregator::Options WithHelper(aggregator::Options options, const helper::Service* helper) {
  if (helper != nullptr) options.helper.url = helper->address().Url();
  return options;
}

// A role's options, with its peer at the port that the peer was given.
template <typename Options>
Options LoadWithPeer(const Path& folder, net::Peer Options::* peer, const net::Address& address) {
  Options options = Options::Load(folder);
  (options.*peer).url = address.Url();
  return options;
}

}  // namespace

LoopbackFleet::LoopbackFleet(const protocol::TaskParameters& parameters, int64_t gpus,
                             std::optional<protocol::Period> like, int64_t periods_ago)
    : clock_(StartingTime(parameters.period_seconds, like, periods_ago)),
      issuer_(Deploy(folder_.path(), parameters, gpus, clock_, random_)),
      helper_(parameters.has_helper()
                  ? std::make_unique<helper::Service>(
                        WithIssuer(helper::Options::Load(folder_.path()), issuer_.get()), clock_,
                        random_, Log::Quiet("helper"))
                  : nullptr),
      aggregator_(WithHelper(WithIssuer(aggregator::Options::Load(folder_.path()), issuer_.get()),
                             helper_.get()),
                  clock_, random_, Log::Quiet("aggregator")),
      relay_(WithoutRateLimit(
                 LoadWithPeer(folder_.path(), &relay::Options::aggregator, aggregator_.address())),
             Log::Quiet("relay")),
      reporter_(WithIssuer(LoadWithPeer(folder_.path(), &agent::Options::route, relay_.address()),
                           issuer_.get()),
                clock_, random_),
      collector_options_(
          LoadWithPeer(folder_.path(), &collector::Options::aggregator, aggregator_.address())),
      private_key_(collector::LoadPrivateKey(collector_options_)),
      store_(collector_options_.database, task().id()),
      collector_(collector_options_, store_) {}

void LoopbackFleet::Name(const std::string& name, const profile::Fingerprint& fingerprint) {
  store_.AddFingerprints(name, std::span(&fingerprint, 1), random_);
  collector_.PublishCatalog();
}

std::vector<protocol::CatalogEntry> LoopbackFleet::Discovered() const {
  aggregator::Store store(aggregator::Options::Load(folder_.path()).storage.database, task().id(),
                          clock_);
  return store.Catalog(aggregator::Origin::kDiscovered, store.LatestRevision());
}

void LoopbackFleet::ReportEncrypted(protocol::Report report) {
  report.period = OpenPeriod();
  report.id = random_.DrawArray<sizeof report.id>();
  if (issuer_)
    report.token =
        reporter_.ObtainToken(report.period, reporter_.BeginToken(report.period)).token.Encode();
  reporter_.Send(report.Encode());
}

bool LoopbackFleet::ReportFalsely(const profile::Observation& observation, Forgery forgery) {
  const protocol::Period period = OpenPeriod();
  std::optional<protocol::HeldToken> token;
  if (issuer_) token = reporter_.ObtainToken(period, reporter_.BeginToken(period));
  protocol::Report report = reporter_.Seal(observation, period, token);
  Forge(task(), observation.profile, forgery, random_, report);
  if (token) Sign(task(), *token, report);
  try {
    reporter_.Send(report.Encode());
    return true;
  } catch (const protocol::Refusal& refusal) {
    if (refusal.status() != protocol::kUnprocessable && refusal.status() != protocol::kMalformed)
      throw;
    return false;
  }
}

protocol::Period LoopbackFleet::ClosePeriod() {
  const protocol::Period period = OpenPeriod();
  clock_.Advance(task().parameters().period_seconds);
  aggregator_.CloseDue();
  collector_.Collect(*private_key_, Log::Quiet("collector"));
  return period;
}

}  // namespace penrose::simulation
