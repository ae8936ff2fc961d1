#include "fleet/roles/issuer/task_service.h"

#include "fleet/protocol/directory.h"

namespace penrose::issuer {
namespace {

// Totals alone: a series for each owner would keep a record of when its machines were up.
constexpr net::Metric kQuotaMetric = {"penrose_quota_tokens",
                                      "The quotas of the enrolments that are not revoked."};
constexpr net::Metric kIssuedMetric = {"penrose_issued_tokens",
                                       "The tokens that those have taken for the open period."};
constexpr net::Metric kQuotaRefusalsMetric = {"penrose_quota_refusals_total",
                                              "Requests for a token beyond an enrolment's quota."};

// Checked at the start, since a wrong key would otherwise show only in the agents' errors.
SecretBytes LoadSigningKey(const Options& options) {
  SecretBytes key = ReadSecretKey(options.signing_key, crypto::kSigningKeyBytes);
  if (crypto::VerifyingKeyOf(key) !=
      protocol::LoadDirectory(options.task, options.directory).issuer) {
    Fail("{}: this is the wrong issuer key: the key directory names another",
         options.signing_key.string());
  }
  return key;
}

template <typename Work>
net::Response Answer(std::string_view media_type, const Work& work) {
  try {
    return {.content_type = std::string(media_type), .body = std::string(AsText(work()))};
  } catch (const protocol::Refusal& refusal) {
    return refusal.status() == protocol::kNotAdmitted
               ? net::Unauthorized(refusal.what())
               : net::Problem(refusal.status(), refusal.what());
  }
}

}  // namespace

TaskService::TaskService(const Options& options, const std::optional<serving::Handover>&,
                         const Log&, const Clock& clock, net::Metrics& metrics)
    : task_(options.task.id()),
      is_oldest_(!options.predecessor),
      directory_(options.directory),
      issuer_(options.task, LoadSigningKey(options), options.database, clock),
      metrics_(&metrics) {}

void TaskService::Maintain() {
  try {
    issuer_.Maintain();
  } catch (const Error&) {
    is_store_failing_ = true;
    throw;
  }
  is_store_failing_ = false;
}

std::string TaskService::WhyNotReady() const {
  return is_store_failing_ ? "the issuer cannot use its database" : "";
}

// Agents of release 0.1.0 name no task. They cannot follow a rotation, so theirs is the oldest.
std::optional<net::Response> TaskService::RequireOwnTask(const net::Request& head) const {
  const bool is_own =
      head.query.starts_with("task=") ? head.query == protocol::TaskQuery(task_) : is_oldest_;
  if (is_own) return std::nullopt;
  return net::Problem(protocol::kOtherTask,
                      "this issuer serves another task: either it has not been restarted for a "
                      "rotation, or the fleet has retired yours, and you need its new task.json "
                      "and directory.json");
}

void TaskService::MeasureQuotas() {
  metrics_->Add(kQuotaRefusalsMetric, {}, 0);
  if (is_store_failing_) return;
  int64_t quota = 0;
  int64_t issued = 0;
  for (const EnrolmentUsage& enrolment : issuer_.Usage()) {
    if (enrolment.is_revoked) continue;
    quota += enrolment.gpus;
    issued += enrolment.issued;
  }
  metrics_->Set(kQuotaMetric, static_cast<double>(quota));
  metrics_->Set(kIssuedMetric, static_cast<double>(issued));
}

std::vector<net::Route> TaskService::Routes() {
  // Read each time, so that a renewal needs no restart.
  const auto get_directory = [this](const net::Request&) {
    return net::Response{.content_type = "application/json", .body = ReadFile(directory_)};
  };
  std::vector<net::Route> routes = {
      {.method = "GET", .path = std::string(protocol::kDirectoryPath), .handle = get_directory},
      {.method = "GET",
       .path = fmt::format("{}*", protocol::kTokenKeysPath),
       .handle = std::bind_front(&TaskService::GetKey, this)},
      {.method = "POST",
       .path = fmt::format("{}*", protocol::kTokensPath),
       .content_type = std::string(protocol::kTokenRequestMediaType),
       .max_body_bytes = protocol::kTokenRequestBytes,
       .handle = std::bind_front(&TaskService::PostTokenRequest, this)}};
  for (net::Route& route : routes)
    route.guard = std::bind_front(&TaskService::RequireOwnTask, this);
  return routes;
}

net::Response TaskService::GetKey(const net::Request& request) {
  return Answer(protocol::kTokenKeyMediaType,
                [&] { return issuer_.StateKey(protocol::PeriodAtEnd(request.path)); });
}

net::Response TaskService::PostTokenRequest(const net::Request& request) {
  net::Response response = Answer(protocol::kTokenResponseMediaType, [&] {
    const SecretBytes key(protocol::RefuseWith(protocol::kNotAdmitted, [&] {
      return About("the enrolment key",
                   [&] { return FromHex(net::Credentials(request.authorization, "bearer")); });
    }));
    return issuer_.Issue(key.view(), protocol::PeriodAtEnd(request.path), AsBytes(request.body));
  });
  if (response.status == protocol::kPeriodFull) metrics_->Add(kQuotaRefusalsMetric);
  return response;
}

}  // namespace penrose::issuer
