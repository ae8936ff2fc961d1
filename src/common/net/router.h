#pragma once

#include <functional>
#include <optional>
#include <variant>

#include "common/net/http.h"

namespace penrose::net {

// Makes a response. The server calls it on a thread of its own, so it must not block.
using LateResponse = std::function<Response()>;
LateResponse Ready(Response response);
// Answers a request, from any thread.
using Reply = std::function<void(LateResponse)>;

struct Route {
  std::string method;
  // A path that ends in * matches whatever follows.
  std::string path;
  // The media type that the body must have, if there is a body.
  std::string content_type;
  size_t max_body_bytes = 0;
  // Sees the request before its body is read, and returns a refusal or nothing. Optional.
  std::function<std::optional<Response>(const Request&)> guard;
  // May block, and is called from several threads at once.
  std::function<Response(const Request&)> handle;
  // Instead of `handle`, for an answer that should hold no thread while it waits. It runs on one of
  // few threads. Unless it throws, it sees to it that the reply is called once. The request lasts
  // until then.
  std::function<void(const Request&, const Reply&)> handle_later;
  // `handle` never blocks, so it is called at once, however busy the server is.
  bool is_instant = false;
};

// Judges a request by its head alone: the route that takes it, or the refusal to send. Routes may
// share a path, and the first whose guard admits the request takes it.
std::variant<const Route*, Response> FindRoute(const std::vector<Route>& routes,
                                               const Request& head);

// The credentials in an Authorization field if it uses `scheme` (lower case), else nothing.
std::string_view Credentials(std::string_view authorization, std::string_view scheme);

}  // namespace penrose::net
