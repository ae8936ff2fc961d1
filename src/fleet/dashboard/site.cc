#include "fleet/dashboard/site.h"

#include <mutex>

#include "common/crypto/base64.h"
#include "fleet/dashboard/export.h"
#include "fleet/dashboard/page.h"
#include "fleet/dashboard/results_csv.h"
#include "fleet/dashboard/results_json.h"
#include "fleet/dashboard/results_metrics.h"

namespace penrose::dashboard {
namespace {

constexpr size_t kMostCachedBytes = size_t{64} << 20;
constexpr const char* kJsonType = "application/json";
constexpr const char* kCsvType = "text/csv; charset=utf-8";

// HTTP Basic (RFC 7617), with any user name.
std::optional<net::Response> RequirePassword(const crypto::Digest& password,
                                             const net::Request& head) {
  const Bytes decoded =
      crypto::FromBase64(net::Credentials(head.authorization, "basic")).value_or(Bytes());
  const std::string_view credentials = AsText(decoded);
  if (crypto::MatchesDigest(AsBytes(credentials.substr(credentials.find(':') + 1)), password))
    return std::nullopt;
  return net::Unauthorized("this needs the password in the collector's folder",
                           "Basic realm=\"Penrose\"");
}

struct RequestContext {
  collector::Archive archive;
  Query query;
  LiveState live;

  collector::Results Pooled() const { return PoolResults(archive, query.Periods(archive)); }
  std::string ExportAs(std::string_view format) const {
    return Export(archive, query, Pooled(), format);
  }
};

struct Resource {
  const char* path;
  const char* content_type;
  std::string (*make)(RequestContext&);
};

constexpr auto kResources = std::to_array<Resource>({
    {"/", "text/html; charset=utf-8",
     [](RequestContext& context) {
       context.query.PreferReadable();
       return RenderPage(context.archive, context.query, context.Pooled(), context.live);
     }},
    {"/page.json", kJsonType,
     [](RequestContext& context) {
       context.query.PreferReadable();
       return ToText(PageData(context.archive, context.query, context.Pooled(), context.live), -1);
     }},
    {"/v1/results", kJsonType, [](RequestContext& context) { return context.ExportAs("json"); }},
    {"/v1/results.csv", kCsvType, [](RequestContext& context) { return context.ExportAs("csv"); }},
    {"/v1/results.html", "text/html; charset=utf-8",
     [](RequestContext& context) { return context.ExportAs("html"); }},
    {"/v1/applications.csv", kCsvType,
     [](RequestContext& context) {
       return ApplicationsToCsv(context.query.Narrow(context.Pooled()));
     }},
    {"/v1/periods", kJsonType,
     [](RequestContext& context) {
       return ToText({{"periods", PeriodsToJson(context.archive.task,
                                                context.query.Periods(context.archive))}},
                     -1);
     }},
    {"/v1/metrics", net::kMetricsMediaType,
     [](RequestContext& context) {
       context.query.PreferReadable();
       return ResultsToMetrics(context.query.Narrow(context.Pooled()));
     }},
});

// Results change only when a period closes or a name does, and scrapers ask all the time, so
// answers are kept until then.
class Site {
 public:
  explicit Site(const collector::Options& options) : options_(&options) {}

  net::Response Status() const {
    collector::Store store(options_->database, options_->task.id());
    const Json status = {{"revision", store.Revision()}, {"poll_seconds", options_->poll_seconds}};
    return {.content_type = kJsonType, .body = ToText(status, -1)};
  }

  net::Response Answer(const Resource& resource, const net::Request& request) {
    std::optional<Query> query;
    bool is_query_refused = false;
    try {
      query.emplace(net::ParseQuery(request.query), options_->task);
    } catch (const Error& error) {
      if (request.path != "/") return net::Problem(400, error.what());
      // A reader gets a page, which then asks for the query's data and shows the refusal.
      query.emplace(Query::Fields(), options_->task);
      is_query_refused = true;
    }
    const std::scoped_lock lock(mutex_);
    collector::Store store(options_->database, options_->task.id());
    const std::string revision = store.Revision();
    if (std::exchange(revision_, revision) != revision || cached_bytes_ > kMostCachedBytes) {
      answers_.clear();
      cached_bytes_ = 0;
    }
    const std::string target = request.path + '?' + request.query;
    if (!answers_.contains(target)) {
      RequestContext context{collector::Archive::Of(options_->task, store),
                             *query,
                             {revision, options_->poll_seconds, is_query_refused}};
      cached_bytes_ +=
          target.size() + answers_.emplace(target, resource.make(context)).first->second.size();
    }
    return {.content_type = resource.content_type,
            .body = answers_.at(target),
            .headers = {{"X-Frame-Options", "DENY"}}};
  }

 private:
  const collector::Options* options_;
  std::mutex mutex_;
  // That of the cached answers.
  std::string revision_;
  std::map<std::string, std::string> answers_;
  size_t cached_bytes_ = 0;
};

}  // namespace

std::vector<net::Route> SiteRoutes(const collector::Options& options) {
  const SecretBytes password = ReadSecretKey(options.password, collector::kPasswordBytes);
  const auto guard =
      std::bind_front(RequirePassword, crypto::Sha256(AsBytes(ToHex(password.view()))));
  const auto site = std::make_shared<Site>(options);
  std::vector<net::Route> routes = {
      {.method = "GET",
       .path = "/v1/status",
       .guard = guard,
       .handle = [site](const net::Request&) { return site->Status(); }}};
  for (const Resource& resource : kResources) {
    routes.push_back({.method = "GET",
                      .path = resource.path,
                      .guard = guard,
                      .handle = std::bind_front(&Site::Answer, site, resource)});
  }
  return routes;
}

}  // namespace penrose::dashboard
