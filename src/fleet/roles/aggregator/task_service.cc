#include "fleet/roles/aggregator/task_service.h"

#include "common/base/json.h"
#include "common/base/text.h"
#include "fleet/ohttp/binary_http.h"

namespace penrose::aggregator {
namespace {

// Keeps a refusal within the acknowledgement's size, even if every byte needs escaping.
constexpr size_t kMaxDetailBytes = 180;
// Shorter than a client's time-out.
constexpr int64_t kReleaseTimeoutNs = 20 * kSecondNs;
constexpr auto kClosingPollInterval = std::chrono::milliseconds(50);

constexpr net::Metric kOpenPeriodMetric = {"penrose_open_period",
                                           "The period that is open by the database's clock."};
constexpr net::Metric kReleasedPeriodMetric = {"penrose_last_closed_period",
                                               "The last period that is closed; -1 if none is."};

Bytes Acknowledgement(net::Response answer) {
  ohttp::BinaryResponse response{.status = answer.status, .content = std::move(answer.body)};
  if (!answer.content_type.empty())
    response.fields.push_back({"content-type", answer.content_type});
  if (answer.retry_after_seconds > 0)
    response.fields.push_back({"retry-after", std::to_string(answer.retry_after_seconds)});
  return ohttp::Encode(response, protocol::kAcknowledgementBytes);
}

net::Response Refuse(const protocol::Refusal& refusal) {
  const std::string detail = Excerpt(refusal.what(), kMaxDetailBytes);
  return refusal.status() == protocol::kUnavailable ? net::Unavailable(detail)
                                                    : net::Problem(refusal.status(), detail);
}

bool IsReport(const ohttp::BinaryRequest& request) {
  return request.method == "POST" && request.path == protocol::kReportsPath &&
         net::IsMediaType(ohttp::FieldValue(request.fields, "content-type"),
                          protocol::kReportMediaType);
}

}  // namespace

TaskService::TaskService(const Options& options, std::optional<serving::Handover> handover,
                         const Log& log, const Clock& clock, Random& random, net::Metrics& metrics,
                         const std::function<bool()>& is_stopping)
    : task_(options.task),
      handover_(std::move(handover)),
      directory_(options.directory),
      collector_only_(options.collector_only),
      gateway_(options.gateway),
      random_(&random),
      is_stopping_(is_stopping),
      issuer_(options.issuer_key ? std::make_unique<tokens::IssuerClient>(
                                       options.task, *options.issuer_key, options.issuer)
                                 : nullptr),
      helper_(task_.parameters().has_helper()
                  ? std::make_unique<HelperClient>(task_, options.helper, options.helper_token)
                  : nullptr),
      helper_probe_(helper_ ? std::make_unique<net::PeerProbe>("helper", options.helper, log)
                            : nullptr),
      metrics_(&metrics),
      periods_(task_, options.storage, clock, random, log, is_stopping, helper_.get()),
      aggregator_(
          task_, periods_, [this](protocol::Period period) { return issuer_->KeyOf(period); },
          metrics, log, helper_.get()) {}

// The call of CloseDue() that is under way, or else a new one.
std::shared_future<bool> TaskService::Closing() {
  const std::scoped_lock lock(closing_mutex_);
  if (!closing_.valid() || closing_.wait_for(std::chrono::seconds(0)) == std::future_status::ready)
    closing_ = std::async(std::launch::async, &TaskService::CloseDue, this);
  return closing_;
}

void TaskService::Maintain() {
  if (!awaited_.valid()) awaited_ = Closing();
  const bool has_closed = awaited_.wait_for(kClosingPollInterval) == std::future_status::ready;
  const auto outcome = has_closed ? std::exchange(awaited_, {}) : std::shared_future<bool>();
  try {
    periods_.Erase();
  } catch (const Error&) {
    is_store_failing_ = true;
    throw;
  }
  is_store_failing_ = false;
  if (!handover_) {
    metrics_->Set(kOpenPeriodMetric, static_cast<double>(periods_.LastSeenOpen()));
    metrics_->Set(kReleasedPeriodMetric, static_cast<double>(periods_.LastReleased()));
  }
  if (issuer_) issuer_->FetchAhead(periods_.LastSeenOpen());
  if (has_closed) outcome.get();
  // An empty request shows a wrong token or address before the first report does.
  if (helper_ && !has_reached_helper_) {
    helper_->Verify({});
    has_reached_helper_ = true;
  }
}

std::string TaskService::WhyNotReady() const {
  if (is_store_failing_ || aggregator_.IsFailingToStore())
    return "the aggregator cannot use its database";
  if (helper_ && (!has_reached_helper_ || aggregator_.IsFailingToVerify()))
    return "the aggregator cannot use the helper";
  if (issuer_ && !issuer_->has_open_key())
    return "the aggregator lacks the open period's token key";
  return helper_probe_ ? helper_probe_->Obstacle() : "";
}

// Each task has a bearer token of its own, which so chooses the task.
std::vector<net::Route> TaskService::Routes() {
  return {{.method = "PUT",
           .path = std::string(protocol::kCatalogPath),
           .content_type = std::string(protocol::kCatalogMediaType),
           .max_body_bytes = protocol::kMaxCatalogBytes,
           .guard = collector_only_,
           .handle = std::bind_front(&TaskService::PutCatalog, this)},
          {.method = "GET",
           .path = fmt::format("{}*", protocol::kReleaseAfterPath),
           .guard = collector_only_,
           .handle = std::bind_front(&TaskService::GetRelease, this)}};
}

// Once the request is open, every answer is encapsulated (RFC 9458, section 5.2).
void TaskService::HandleEncapsulated(const net::Request& request, const net::Reply& reply) {
  // In the clear, so that a balancer tries another.
  if (is_store_failing_) {
    reply(net::Ready(Refuse(CannotStore())));
    return;
  }
  std::shared_ptr<const ohttp::Exchange> exchange;
  try {
    exchange = std::make_shared<ohttp::Exchange>(gateway_.Open(AsBytes(request.body)));
  } catch (const ohttp::KeyError&) {
    throw;
  } catch (const Error& error) {
    reply(net::Ready(net::Problem(400, error.what())));
    return;
  }
  HandleInner(exchange->request, [this, exchange, reply](net::Response answer) {
    reply([this, exchange, answer = std::move(answer)] {
      const Bytes sealed = exchange->response_key.Seal(Acknowledgement(answer), *random_);
      return net::Response{.content_type = std::string(ohttp::kResponseMediaType),
                           .body = std::string(AsText(sealed))};
    });
  });
}

void TaskService::HandleInner(ByteView message,
                              const std::function<void(net::Response)>& answer) try {
  const ohttp::BinaryRequest request =
      protocol::RefuseWith(protocol::kMalformed, [&] { return ohttp::DecodeRequest(message); });
  if (IsReport(request)) {
    aggregator_.Accept(AsBytes(request.content), [answer](const auto& refusal) {
      answer(refusal ? Refuse(*refusal) : net::Response{.status = protocol::kAccepted});
    });
  } else if (request.method == "GET" && request.path.starts_with(protocol::kTokenKeysPath)) {
    const protocol::TokenKey key = aggregator_.TokenKeyOf(protocol::PeriodAtEnd(request.path));
    answer({.body = std::string(AsText(key.id()))});
  } else if (request.method == "GET" && request.path == protocol::kDirectoryPath) {
    answer(GetDirectory());
  } else {
    throw protocol::Refusal(
        protocol::kMalformed,
        fmt::format("the gateway takes only a POST of {} to {}, or a GET of {} or {}PERIOD",
                    protocol::kReportMediaType, protocol::kReportsPath, protocol::kDirectoryPath,
                    protocol::kTokenKeysPath));
  }
} catch (const protocol::Refusal& refusal) {
  answer(Refuse(refusal));
}

// Read each time, so that a renewal needs no restart. The DirectoryWatch logs a failure's cause.
net::Response TaskService::GetDirectory() const try {
  Json directory =
      ParseDocument(ReadFile(directory_), protocol::kDirectoryFormat, protocol::kDirectoryVersion);
  if (handover_) directory["succession"] = handover_->succession;
  return {.content_type = "application/json", .body = ToText(directory, -1)};
} catch (const Error&) {
  return net::Unavailable("the aggregator cannot read its key directory");
}

net::Response TaskService::PutCatalog(const net::Request& request) {
  std::vector<protocol::CatalogEntry> entries;
  try {
    entries = protocol::DecodeCatalog(task_, AsBytes(request.body));
  } catch (const Error& error) {
    return net::Problem(400, error.what());
  }
  periods_.ReplaceNamedCatalog(entries);
  return {.status = 204};
}

net::Response TaskService::GetRelease(const net::Request& request) try {
  const std::optional<int64_t> period =
      ParseInteger(request.path.substr(protocol::kReleaseAfterPath.size()));
  if (!period) return net::Problem(400, "the path must end in a period's number");
  const int64_t deadline_ns = MonotonicNs() + kReleaseTimeoutNs;
  std::optional<Bytes> release = periods_.ReleaseAfter(*period);
  // A call of CloseDue() that is under way may have begun before the period ended. So "no release"
  // is the answer only after a second call has finished.
  for (int calls_ended = 0; !release; release = periods_.ReleaseAfter(*period)) {
    if (calls_ended == 2) return {.status = 204};
    const std::shared_future<bool> closing = Closing();
    do {
      if (MonotonicNs() > deadline_ns || (is_stopping_ && is_stopping_()))
        return net::Unavailable("a period has ended, and its release is still being made");
    } while (closing.wait_for(kClosingPollInterval) != std::future_status::ready);
    calls_ended = closing.get() ? calls_ended + 1 : 0;
    if (calls_ended == 0) std::this_thread::sleep_for(kClosingPollInterval);
  }
  return {.content_type = std::string(protocol::kReleaseMediaType),
          .body = std::string(AsText(*release))};
} catch (const net::Unreachable&) {
  return net::Unavailable("a period has ended, and its release waits for the helper's shares");
}

}  // namespace penrose::aggregator
