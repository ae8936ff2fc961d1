#include "common/net/http.h"

#include <curl/curl.h>

#include "common/base/json.h"
#include "common/base/text.h"

namespace penrose::net {
namespace {

constexpr size_t kMaxProblemBytes = 4096;

std::string DecodeField(std::string field) {
  std::ranges::replace(field, '+', ' ');
  int size = 0;
  const std::unique_ptr<char, decltype(&curl_free)> decoded(
      curl_easy_unescape(nullptr, field.c_str(), static_cast<int>(field.size()), &size), curl_free);
  if (!decoded) throw std::bad_alloc();
  return {decoded.get(), static_cast<size_t>(size)};
}

}  // namespace

Response Problem(int status, std::string_view detail, std::string_view type) {
  return {.status = status,
          .content_type = "application/problem+json",
          .body = ToText({{"type", type}, {"status", status}, {"detail", detail}}, -1)};
}

Response Unauthorized(std::string_view detail, std::string challenge) {
  Response response = Problem(401, detail);
  response.headers.emplace_back("WWW-Authenticate", std::move(challenge));
  return response;
}

Response Unavailable(std::string_view detail, int status) {
  Response response = Problem(status, detail);
  response.retry_after_seconds = 1;
  return response;
}

std::string DescribeProblem(const Response& response) {
  if (response.body.size() <= kMaxProblemBytes) {
    const Json problem = Json::parse(response.body, nullptr, /*allow_exceptions=*/false);
    const auto detail = problem.find("detail");
    if (detail != problem.end() && detail->is_string()) {
      return Excerpt(detail->get<std::string>(), 400);
    }
  }
  return fmt::format("HTTP status {}", response.status);
}

std::map<std::string, std::string> ParseQuery(std::string_view query) {
  std::map<std::string, std::string> fields;
  while (!query.empty()) {
    const std::string field(query.substr(0, query.find('&')));
    query.remove_prefix(std::min(field.size() + 1, query.size()));
    if (field.empty()) continue;
    const size_t equals = field.find('=');
    const std::string name = DecodeField(field.substr(0, equals));
    if (!fields.emplace(name, equals == kNowhere ? "" : DecodeField(field.substr(equals + 1)))
             .second)
      Fail("the query has \"{}\" twice", Excerpt(name));
  }
  return fields;
}

bool IsMediaType(std::string_view content_type, std::string_view media_type) {
  return ToLower(Trim(content_type.substr(0, content_type.find(';')))) == media_type;
}

}  // namespace penrose::net
