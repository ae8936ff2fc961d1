#include "aggregator/service.h"

#include "base/text.h"
#include "protocol/directory.h"

namespace penrose::aggregator {
namespace {

// Keeps a refusal within the acknowledgement's size, even if every byte needs escaping.
constexpr size_t kMaxDetailBytes = 180;
constexpr int64_t kMostDays = 10'000;

Bytes Acknowledgement(net::Response answer) {
  ohttp::BinaryResponse response{.status = answer.status, .content = std::move(answer.body)};
  if (!answer.content_type.empty())
    response.fields.push_back({"content-type", answer.content_type});
  return ohttp::Encode(response, protocol::kAcknowledgementBytes);
}

net::Response Refuse(int status, std::string_view detail) {
  return net::Problem(status, Excerpt(detail, kMaxDetailBytes));
}

// Checked at the start, since a wrong key would otherwise show only in the agents' errors.
ohttp::Gateway LoadGateway(const Settings& settings, const ohttp::KeyConfig& published) {
  const Path key_file = settings.File("gateway_key");
  ohttp::Gateway gateway(published.key_id, ReadSecretKey(key_file, crypto::kHpkeKeyBytes));
  if (gateway.config().public_key != published.public_key) {
    Fail("{}: this is the wrong gateway key: the key directory gives agents another",
         key_file.string());
  }
  return gateway;
}

}  // namespace

Options Options::Load(const Path& location) {
  const Settings settings =
      Settings::Load(location, "aggregator",
                     {"listen", "tls_certificate", "tls_key", "task", "directory", "database",
                      "gateway_key", "collector_token_sha256", "issuer_url", "issuer_certificate",
                      "release_days", "discovery_days"});
  protocol::Task task = protocol::LoadTask(settings.File("task"));
  const protocol::Directory directory = protocol::LoadDirectory(task, settings.File("directory"));
  ohttp::Gateway gateway = LoadGateway(settings, directory.gateway);
  const std::string digest = settings.Text("collector_token_sha256");
  Options options{net::ServerOptions::From(settings), std::move(task), settings.File("database"),
                  std::move(gateway), About("collector_token_sha256", [&] {
                    return ToArray<sizeof(crypto::Digest)>(FromHex(digest), "the digest");
                  })};
  if (const auto days = settings.OptionalInteger("release_days", 1, kMostDays))
    options.retention.release_seconds = *days * protocol::kDaySeconds;
  if (const auto days = settings.OptionalInteger("discovery_days", 1, kMostDays))
    options.retention.discovery_seconds = *days * protocol::kDaySeconds;
  options.issuer_key = directory.issuer;
  if (directory.issuer) options.issuer = net::Peer::From(settings, "issuer");
  return options;
}

Service::Service(const Options& options, const Clock& clock, Random& random, const Log& log)
    : gateway_(options.gateway),
      collector_token_digest_(options.collector_token_digest),
      random_(&random),
      log_(log),
      clock_(&clock),
      issuer_(options.issuer_key ? std::make_unique<tokens::IssuerClient>(
                                       options.task, *options.issuer_key, options.issuer)
                                 : nullptr),
      aggregator_(options.task, options.database, clock, random, log, options.retention,
                  [this](protocol::Period period) { return issuer_->KeyOf(period); }),
      server_(options.server, Routes(), log) {}

void Service::Maintain() {
  aggregator_.Maintain();
  if (!issuer_) return;
  const protocol::Period open = aggregator_.task().OpenPeriod(clock_->Now());
  for (const protocol::Period period : {open, open + 1}) issuer_->KeyOf(period);
}

std::vector<net::Route> Service::Routes() {
  const auto collector_only = std::bind_front(&Service::RequireCollector, this);
  return {{.method = "POST",
           .path = std::string(protocol::kGatewayPath),
           .content_type = std::string(ohttp::kRequestMediaType),
           .max_body_bytes = protocol::kMaxEncapsulatedBytes,
           .handle = std::bind_front(&Service::HandleEncapsulated, this)},
          {.method = "PUT",
           .path = std::string(protocol::kCatalogPath),
           .content_type = std::string(protocol::kCatalogMediaType),
           .max_body_bytes = protocol::kMaxCatalogBytes,
           .guard = collector_only,
           .handle = std::bind_front(&Service::PutCatalog, this)},
          {.method = "GET",
           .path = fmt::format("{}*", protocol::kReleaseAfterPath),
           .guard = collector_only,
           .handle = std::bind_front(&Service::GetRelease, this)}};
}

// Once the request is open, every answer is encapsulated (RFC 9458, section 5.2).
net::Response Service::HandleEncapsulated(const net::Request& request) {
  std::optional<ohttp::Exchange> exchange;
  try {
    exchange.emplace(gateway_.Open(AsBytes(request.body)));
  } catch (const ohttp::KeyError& error) {
    return net::Problem(400, error.what(), ohttp::kKeyProblemType);
  } catch (const Error& error) {
    return net::Problem(400, error.what());
  }
  const Bytes sealed =
      exchange->response_key.Seal(Acknowledgement(HandleInner(exchange->request)), *random_);
  return {.content_type = std::string(ohttp::kResponseMediaType),
          .body = std::string(AsText(sealed))};
}

net::Response Service::Dispatch(const ohttp::BinaryRequest& request) {
  if (request.method == "GET" && request.path.starts_with(protocol::kTokenKeysPath)) {
    return {.body = std::string(
                AsText(aggregator_.TokenKeyOf(protocol::PeriodAtEnd(request.path)).id()))};
  }
  if (request.method != "POST" || request.path != protocol::kReportsPath ||
      !net::IsMediaType(ohttp::FieldValue(request.fields, "content-type"),
                        protocol::kReportMediaType)) {
    return Refuse(
        protocol::kMalformed,
        fmt::format("the gateway takes only a POST of {} to {}, or a GET of {}PERIOD",
                    protocol::kReportMediaType, protocol::kReportsPath, protocol::kTokenKeysPath));
  }
  aggregator_.Accept(AsBytes(request.content));
  return {.status = protocol::kAccepted};
}

net::Response Service::HandleInner(ByteView message) {
  try {
    return Dispatch(
        protocol::RefuseWith(protocol::kMalformed, [&] { return ohttp::DecodeRequest(message); }));
  } catch (const protocol::Refusal& refusal) {
    return Refuse(refusal.status(), refusal.what());
  } catch (const Error& error) {
    log_.Warn(fmt::format("cannot store reports: {}", error.what()));
    return Refuse(protocol::kUnavailable,
                  "the aggregator cannot store reports; its log has the cause");
  }
}

std::optional<net::Response> Service::RequireCollector(const net::Request& head) const {
  const std::string_view token = net::Credentials(head.authorization, "bearer");
  if (crypto::MatchesDigest(AsBytes(token), collector_token_digest_)) return std::nullopt;
  net::Response refusal =
      net::Problem(401, token.empty() ? "this needs the collector's bearer token"
                                      : "the token is not that of this task's collector");
  refusal.headers.emplace_back("WWW-Authenticate", "Bearer");
  return refusal;
}

net::Response Service::PutCatalog(const net::Request& request) {
  std::vector<protocol::CatalogEntry> entries;
  try {
    entries = protocol::DecodeCatalog(aggregator_.task(), AsBytes(request.body));
  } catch (const Error& error) {
    return net::Problem(400, error.what());
  }
  aggregator_.ReplaceNamedCatalog(entries);
  return {.status = 204};
}

net::Response Service::GetRelease(const net::Request& request) {
  const std::optional<int64_t> period =
      ParseInteger(request.path.substr(protocol::kReleaseAfterPath.size()));
  if (!period) return net::Problem(400, "the path must end in a period's number");
  const std::optional<Bytes> release = aggregator_.ReleaseAfter(*period);
  if (!release) return {.status = 204};
  return {.content_type = std::string(protocol::kReleaseMediaType),
          .body = std::string(AsText(*release))};
}

}  // namespace penrose::aggregator
