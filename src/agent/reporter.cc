#include "agent/reporter.h"

#include <thread>

#include "ohttp/binary_http.h"
#include "ohttp/encapsulation.h"
#include "protocol/routes.h"

namespace penrose::agent {
namespace {

constexpr int kAttempts = 4;

// Nothing here varies between agents, so the gateway has nothing to tell them apart by.
Bytes InnerRequest(const protocol::Report& report) {
  return ohttp::Encode(
      ohttp::BinaryRequest{.method = "POST",
                           .scheme = "https",
                           .authority = "aggregator",
                           .path = std::string(protocol::kReportsPath),
                           .fields = {{"content-type", std::string(protocol::kReportMediaType)}},
                           .content = std::string(AsText(report.Encode()))});
}

}  // namespace

Options Options::Load(const Path& location) {
  const Settings settings =
      Settings::Load(location, "agent", {"task", "directory", "relay_url", "relay_certificate"});
  protocol::Task task = protocol::LoadTask(settings.File("task"));
  protocol::Directory directory = protocol::LoadDirectory(task, settings.File("directory"));
  return {std::move(task), std::move(directory), net::Peer::From(settings, "relay")};
}

Reporter::Reporter(Options options, const Clock& clock, Random& random)
    : options_(std::move(options)),
      clock_(&clock),
      random_(&random),
      encryptor_(options_.task.key()),
      relay_(options_.relay, protocol::kMaxEncapsulatedBytes) {}

protocol::Period Reporter::Submit(const profile::Observation& observation) {
  const protocol::Task& task = options_.task;
  if (clock_->Now() >= options_.directory.expires) {
    Fail("the key directory expired at {}; the operator renews it with `penrose init --renew`",
         FormatUtc(options_.directory.expires));
  }
  if (observation.profile.size() != task.layout().slots())
    Fail("the profile is not in the task's layout");
  while (true) {
    const protocol::Report report{.task = task.id(),
                                  .period = task.OpenPeriod(clock_->Now()),
                                  .id = random_->DrawArray<sizeof(protocol::ReportId)>(),
                                  .gpu = observation.gpu,
                                  .fingerprint = observation.fingerprint,
                                  .profile = encryptor_.Encrypt(observation.profile, *random_)};
    const net::Response answer = Deliver(report);
    if (answer.ok()) return report.period;
    // If the period ended on the way, a new report goes to the next, unlinkable to this one.
    if (answer.status != protocol::kPeriodClosed ||
        task.OpenPeriod(clock_->Now()) <= report.period) {
      Fail("the aggregator refused the report: {}", net::DescribeProblem(answer));
    }
  }
}

net::Response Reporter::Deliver(const protocol::Report& report) {
  const Bytes request = InnerRequest(report);
  for (int attempt = 1;; ++attempt) {
    try {
      return TryDelivery(request);
    } catch (const net::Unreachable& error) {
      if (attempt == kAttempts) Fail("{} (tried {} times)", error.what(), kAttempts);
    }
    std::this_thread::sleep_for(options_.retry_wait * (1 << (attempt - 1)) *
                                random_->DrawFraction());
  }
}

net::Response Reporter::TryDelivery(ByteView request) {
  const ohttp::Exchange exchange = ohttp::Encapsulate(options_.directory.gateway, request);
  const net::Response outer = relay_.Send({.method = "POST",
                                           .path = std::string(protocol::kRelayPath),
                                           .content_type = std::string(ohttp::kRequestMediaType),
                                           .body = std::string(AsText(exchange.request))});
  if (!outer.ok()) {
    const std::string problem =
        fmt::format("{} did not deliver the report: {}", relay_.url(), net::DescribeProblem(outer));
    if (outer.status >= 500) throw net::Unreachable(problem);
    throw Error(problem);
  }
  ohttp::BinaryResponse inner =
      ohttp::DecodeResponse(exchange.response_key.Open(AsBytes(outer.body)));
  net::Response answer{.status = inner.status, .body = std::move(inner.content)};
  if (answer.status == protocol::kUnavailable) throw net::Unreachable(net::DescribeProblem(answer));
  return answer;
}

}  // namespace penrose::agent
