#include "common/net/router.h"

#include <fmt/core.h>

#include "common/base/text.h"

namespace penrose::net {
namespace {

bool Matches(std::string_view pattern, std::string_view path) {
  if (!pattern.ends_with('*')) return pattern == path;
  pattern.remove_suffix(1);
  return path.starts_with(pattern);
}

}  // namespace

LateResponse Ready(Response response) {
  return [response = std::move(response)]() mutable { return std::move(response); };
}

std::variant<const Route*, Response> FindRoute(const std::vector<Route>& routes,
                                               const Request& head) {
  std::string allowed;
  std::optional<Response> guarded;
  for (const Route& route : routes) {
    if (!Matches(route.path, head.path)) continue;
    if (route.method != head.method) {
      allowed += (allowed.empty() ? "" : ", ") + route.method;
      continue;
    }
    if (route.guard) {
      if (std::optional<Response> own = route.guard(head)) {
        guarded = std::move(own);
        continue;
      }
    }
    if (!route.content_type.empty() && !IsMediaType(head.content_type, route.content_type)) {
      return Problem(415, fmt::format("the content type must be {}", route.content_type));
    }
    return &route;
  }
  if (guarded) return *std::move(guarded);
  if (allowed.empty()) return Problem(404, "there is nothing at this path");
  Response refusal = Problem(405, fmt::format("this path takes only {}", allowed));
  refusal.headers.emplace_back("Allow", allowed);
  return refusal;
}

std::string_view Credentials(std::string_view authorization, std::string_view scheme) {
  const size_t space = authorization.find(' ');
  if (space == std::string_view::npos || ToLower(authorization.substr(0, space)) != scheme)
    return {};
  return Trim(authorization.substr(space));
}

}  // namespace penrose::net
