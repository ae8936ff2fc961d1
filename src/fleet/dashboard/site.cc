#include "fleet/dashboard/site.h"

#include "common/crypto/base64.h"
#include "fleet/dashboard/answers.h"
#include "fleet/dashboard/export.h"
#include "fleet/dashboard/results_cache.h"
#include "fleet/dashboard/results_csv.h"
#include "fleet/dashboard/results_json.h"
#include "fleet/dashboard/results_metrics.h"
#include "fleet/roles/collector/readers.h"

namespace penrose::dashboard {
namespace {

constexpr const char* kHtmlType = "text/html; charset=utf-8";
constexpr const char* kJsonType = "application/json";
constexpr const char* kCsvType = "text/csv; charset=utf-8";

// A bearer token, or the password of HTTP Basic (RFC 7617) with any user name.
std::string SecretIn(const net::Request& head) {
  const std::string_view token = net::Credentials(head.authorization, "bearer");
  if (!token.empty()) return std::string(token);
  const Bytes decoded =
      crypto::FromBase64(net::Credentials(head.authorization, "basic")).value_or(Bytes());
  const std::string_view credentials = AsText(decoded);
  return std::string(credentials.substr(credentials.find(':') + 1));
}

std::optional<net::Response> RequireReader(const crypto::Digest& password,
                                           const collector::Readers& readers,
                                           const net::Request& head) {
  const std::string secret = SecretIn(head);
  if (crypto::MatchesDigest(AsBytes(secret), password) || readers.Admits(secret))
    return std::nullopt;
  return net::Unauthorized("this needs a read token, or the password in the collector's folder",
                           "Basic realm=\"Penrose\"");
}

// What a route has to make its answer from.
struct Visit {
  ResultsCache* cache;
  const Snapshot* snapshot;
  std::string target;
  Query query;
  LiveState live;

  const collector::Archive& archive() const { return snapshot->archive; }
  collector::Results Narrowed() const {
    return query.Narrow(PoolResults(archive(), query.Periods(archive())));
  }
  std::shared_ptr<const PageData> Page() const { return cache->PageFor(*snapshot, query); }
  net::Response Kept(const std::function<std::string()>& make) const {
    return {.body = cache->AnswerFor(*snapshot, target, make)};
  }
  net::Response Download(const std::function<Document(collector::Results)>& make) const {
    Document document;
    cache->Run(ResultsCache::Queue::kBackground, *snapshot, [&] { document = make(Narrowed()); });
    return {.parts = document.parts, .make_part = std::move(document.make_part)};
  }
};

struct Resource {
  const char* path;
  const char* content_type;
  // Without it, all periods are pooled unless the query names some.
  bool prefers_readable;
  net::Response (*make)(Visit&);
};

constexpr auto kResources = std::to_array<Resource>({
    {"/", kHtmlType, true,
     [](Visit& visit) {
       return net::Response{.body = visit.Page()->ToHtml(visit.query, visit.live)};
     }},
    {"/page.json", kJsonType, true,
     [](Visit& visit) {
       return net::Response{.body = visit.Page()->ToJson(visit.query, visit.live)};
     }},
    {"/details.json", kJsonType, true,
     [](Visit& visit) {
       return net::Response{.body = visit.Page()->DetailsOf(visit.query.application())};
     }},
    {"/v1/results.html", kHtmlType, false,
     [](Visit& visit) {
       const auto page =
           visit.cache->PageFor(*visit.snapshot, visit.query, ResultsCache::Queue::kBackground);
       return net::Response{.body = page->ToHtml(visit.query)};
     }},
    {"/v1/results", kJsonType, false,
     [](Visit& visit) {
       return visit.Download([&](collector::Results results) {
         return ExportJson(std::move(results), visit.query.ignored());
       });
     }},
    {"/v1/results.csv", kCsvType, false,
     [](Visit& visit) {
       visit.query.RefuseComparedSpans();
       return visit.Download(ExportCsv);
     }},
    {"/v1/applications.csv", kCsvType, false,
     [](Visit& visit) {
       visit.query.RefuseComparedSpans();
       return visit.Download([](const collector::Results& results) {
         return Document{1, [text = ApplicationsToCsv(results)](size_t) { return text; }};
       });
     }},
    {"/v1/periods", kJsonType, false,
     [](Visit& visit) {
       const Json periods =
           PeriodsToJson(visit.archive().task, visit.query.Periods(visit.archive()));
       return net::Response{.body = ToText({{"periods", periods}}, -1)};
     }},
    {"/v1/metrics", net::kMetricsMediaType, true,
     [](Visit& visit) { return visit.Kept([&] { return ResultsToMetrics(visit.Narrowed()); }); }},
    {"/v1/whatif", kJsonType, true,
     [](Visit& visit) {
       return visit.Kept(
           [&] { return ToText(AnswerWhatIf(visit.archive(), visit.query).json, -1); });
     }},
    {"/v1/changes", kJsonType, true,
     [](Visit& visit) {
       return visit.Kept(
           [&] { return ToText(AnswerChanges(visit.archive(), visit.query).json, -1); });
     }},
    {"/v1/trends", kJsonType, true,
     [](Visit& visit) {
       visit.query.RefuseUnknownFields();
       visit.query.RefuseComparedSpans();
       if (!visit.query.application().empty() || !visit.query.gpu().empty())
         Fail<QueryError>(
             "trends are of the fleet and of every model, and take no application or gpu");
       return visit.Kept([&] {
         Json json = SourceToJson(visit.archive().task, visit.archive().provenance);
         json["steps"] = TrendsToJson(visit.archive(), visit.query.Periods(visit.archive()));
         return ToText(json, -1);
       });
     }},
});

class Site {
 public:
  explicit Site(const collector::Options& options) : options_(&options), cache_(options) {}

  net::Response Status() const {
    collector::Store store(options_->database, options_->task.id());
    const Json status = {{"revision", store.Revision()}, {"poll_seconds", options_->poll_seconds}};
    return {.content_type = kJsonType, .body = ToText(status, -1)};
  }

  net::Response Answer(const Resource& resource, const net::Request& request) try {
    const Snapshot snapshot(*options_, request.is_abandoned);
    Visit visit{&cache_,
                &snapshot,
                request.path + '?' + request.query,
                Query({}, snapshot.archive),
                {snapshot.revision, options_->poll_seconds}};
    try {
      visit.query = Query(net::ParseQuery(request.query), snapshot.archive);
    } catch (const Error& error) {
      if (request.path != "/") return net::Problem(400, error.what());
      // A reader gets a page, which then asks for the query's data and shows the refusal.
      visit.live.is_query_refused = true;
    }
    if (resource.prefers_readable) visit.query.PreferReadable();
    net::Response response = resource.make(visit);
    response.content_type = resource.content_type;
    response.headers = {{"X-Frame-Options", "DENY"}};
    return response;
  } catch (const QueryError& error) {
    return net::Problem(400, error.what());
  } catch (const NotReleased& error) {
    return net::Problem(404, error.what());
  } catch (const Abandoned& error) {
    return net::Unavailable(error.what());
  }

 private:
  const collector::Options* options_;
  ResultsCache cache_;
};

}  // namespace

std::vector<net::Route> SiteRoutes(const collector::Options& options) {
  const SecretBytes password = ReadSecretKey(options.password, collector::kPasswordBytes);
  const auto guard = std::bind_front(RequireReader, crypto::Sha256(AsBytes(ToHex(password.view()))),
                                     collector::Readers(options.readers));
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
