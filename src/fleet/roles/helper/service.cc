#include "fleet/roles/helper/service.h"

#include "fleet/protocol/refusal.h"

// NOLINTBEGIN(misc-no-recursion): a service calls its predecessor's, as far as the settings lead.
namespace penrose::helper {

Service::Service(const Options& options, const Clock& clock, Random& random, const Log& log,
                 const std::function<bool()>& is_stopping, Service* successor)
    : task_(options.task),
      successor_(successor),
      aggregator_only_(options.aggregator_only),
      log_(log),
      issuer_(options.issuer_key ? std::make_unique<tokens::IssuerClient>(
                                       options.task, *options.issuer_key, options.issuer)
                                 : nullptr),
      helper_(task_, options.key, options.storage,
              {.clock = &clock,
               .random = &random,
               .metrics = &ServedMetrics(),
               // The issuer's refusal is none of the aggregator's request.
               .token_key_of =
                   [this](protocol::Period period) {
                     return About("no token key", [&] { return issuer_->KeyOf(period); });
                   },
               .is_stopping = is_stopping},
              log) {
  if (const auto& before = options.predecessor) {
    predecessor_ = std::make_unique<Service>(before->options, clock, random,
                                             before->LogOf("helper"), is_stopping, this);
  }
  if (successor != nullptr) return;
  server_ = std::make_unique<net::Server>(
      options.server, Routes(), log,
      net::Monitoring{&metrics_, std::bind_front(&Service::WhyNotReady, this)});
}

void Service::Maintain() {
  protocol::MaintainBoth([this] { MaintainOwn(); }, predecessor_);
}

void Service::MaintainOwn() {
  protocol::Period open = 0;
  try {
    open = helper_.Maintain();
  } catch (const Error&) {
    is_store_failing_ = true;
    throw;
  }
  is_store_failing_ = false;
  if (issuer_) issuer_->FetchAhead(open);
}

std::string Service::WhyNotReady() const {
  if (is_store_failing_) return "the helper cannot use its database";
  if (issuer_ && !issuer_->has_open_key()) return "the helper lacks the open period's token key";
  return predecessor_ ? predecessor_->WhyNotReady() : "";
}

// Each task has a bearer token of its own, which so chooses the task.
std::vector<net::Route> Service::Routes() {
  std::vector<net::Route> routes = {{.method = "POST",
                                     .path = std::string(protocol::kVerificationsPath),
                                     .content_type = std::string(protocol::kHelperMediaType),
                                     .max_body_bytes = protocol::kMaxVerificationBytes,
                                     .guard = aggregator_only_,
                                     .handle = std::bind_front(&Service::Verify, this)},
                                    {.method = "POST",
                                     .path = std::string(protocol::kSharesPath),
                                     .content_type = std::string(protocol::kHelperMediaType),
                                     .max_body_bytes = protocol::kMaxReleaseBytes,
                                     .guard = aggregator_only_,
                                     .handle = std::bind_front(&Service::Share, this)}};
  if (predecessor_) std::ranges::move(predecessor_->Routes(), std::back_inserter(routes));
  return routes;
}

// Only changes are logged: a line for each request would record when reports came.
net::Response Service::Answer(const std::function<Bytes()>& work) try {
  const Bytes answer = work();
  if (has_request_failed_.exchange(false)) log_.Info("answering the aggregator again");
  return {.content_type = std::string(protocol::kHelperMediaType),
          .body = std::string(AsText(answer))};
} catch (const protocol::Refusal& refusal) {
  return refusal.status() == protocol::kUnavailable
             ? net::Unavailable(refusal.what())
             : net::Problem(refusal.status(), refusal.what());
} catch (const Error& error) {
  if (!has_request_failed_.exchange(true))
    log_.Warn(fmt::format("cannot answer the aggregator: {}", error.what()));
  return net::Unavailable(
      "the helper cannot use its database or the issuer; its log has the cause");
}

net::Response Service::Verify(const net::Request& request) {
  return Answer([&] {
    const auto verifications = protocol::RefuseWith(
        protocol::kMalformed, [&] { return DecodeVerifications(task_, AsBytes(request.body)); });
    const SecretBytes key = VerifyKeyOf(task_, net::Credentials(request.authorization, "bearer"));
    return EncodeOutcomes(helper_.Verify(verifications, key.view()));
  });
}

net::Response Service::Share(const net::Request& request) {
  return Answer([&] { return helper_.Share(AsBytes(request.body)); });
}

}  // namespace penrose::helper
// NOLINTEND(misc-no-recursion)
