#include "fleet/roles/helper/task_service.h"

#include "fleet/protocol/refusal.h"

namespace penrose::helper {
namespace {

constexpr net::Metric kClosedPeriodMetric = {"penrose_last_closed_period",
                                             "The last period that is closed; -1 if none is."};

}  // namespace

TaskService::TaskService(const Options& options, const std::optional<serving::Handover>& handover,
                         const Log& log, const Clock& clock, Random& random, net::Metrics& metrics,
                         const std::function<bool()>& is_stopping)
    : task_(options.task),
      is_newest_(!handover),
      aggregator_only_(options.aggregator_only),
      log_(log),
      issuer_(options.issuer_key ? std::make_unique<tokens::IssuerClient>(
                                       options.task, *options.issuer_key, options.issuer)
                                 : nullptr),
      metrics_(&metrics),
      helper_(task_, options.key, options.storage,
              {.clock = &clock,
               .random = &random,
               .metrics = &metrics,
               // The issuer's refusal is none of the aggregator's request.
               .token_key_of =
                   [this](protocol::Period period) {
                     return About("no token key", [&] { return issuer_->KeyOf(period); });
                   },
               .is_stopping = is_stopping},
              log) {}

void TaskService::Maintain() {
  Helper::Progress progress;
  try {
    progress = helper_.Maintain();
  } catch (const Error&) {
    is_store_failing_ = true;
    throw;
  }
  is_store_failing_ = false;
  if (is_newest_) metrics_->Set(kClosedPeriodMetric, static_cast<double>(progress.last_closed));
  if (issuer_) issuer_->FetchAhead(progress.open);
}

std::string TaskService::WhyNotReady() const {
  if (is_store_failing_) return "the helper cannot use its database";
  if (issuer_ && !issuer_->has_open_key()) return "the helper lacks the open period's token key";
  return "";
}

// Each task has a bearer token of its own, which so chooses the task.
std::vector<net::Route> TaskService::Routes() {
  return {{.method = "POST",
           .path = std::string(protocol::kVerificationsPath),
           .content_type = std::string(protocol::kHelperMediaType),
           .max_body_bytes = protocol::kMaxVerificationBytes,
           .guard = aggregator_only_,
           .handle = std::bind_front(&TaskService::Verify, this)},
          {.method = "POST",
           .path = std::string(protocol::kSharesPath),
           .content_type = std::string(protocol::kHelperMediaType),
           .max_body_bytes = protocol::kMaxReleaseBytes,
           .guard = aggregator_only_,
           .handle = std::bind_front(&TaskService::Share, this)}};
}

// Only changes are logged: a line for each request would record when reports came.
net::Response TaskService::Answer(const std::function<Bytes()>& work) try {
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

net::Response TaskService::Verify(const net::Request& request) {
  return Answer([&] {
    const auto verifications = protocol::RefuseWith(
        protocol::kMalformed, [&] { return DecodeVerifications(task_, AsBytes(request.body)); });
    const SecretBytes key = VerifyKeyOf(task_, net::Credentials(request.authorization, "bearer"));
    return EncodeOutcomes(helper_.Verify(verifications, key.view()));
  });
}

net::Response TaskService::Share(const net::Request& request) {
  return Answer([&] { return helper_.Share(AsBytes(request.body)); });
}

}  // namespace penrose::helper
