#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace penrose::net {

// All that a handler can know of a request. The peer's address and the other header fields are
// left out on purpose: what no role can see, no role can log or forward.
struct Request {
  std::string method;
  std::string path;
  std::string content_type;
  std::string authorization;
  std::string body;
  // What follows the "?" of the target, as it came.
  std::string query;
  // Whether the client has left or the server is stopping, so that long work can be given up. It
  // may be called until the handler has answered.
  std::function<bool()> is_abandoned;
};

struct Response {
  int status = 200;
  std::string content_type;
  std::string body;
  // Further header fields for a server to send. A client does not receive them.
  std::vector<std::pair<std::string, std::string>> headers;
  // The field Retry-After; 0 for none.
  int64_t retry_after_seconds = 0;
  // Instead of `body`, for one too large to hold. Each part is made when the client has taken the
  // one before, on a thread that other connections share, and so must take only milliseconds.
  size_t parts = 0;
  std::function<std::string(size_t)> make_part;

  bool ok() const { return status >= 200 && status < 300; }
};

// An error in the form of RFC 9457. `type` is for programs and `detail` for people.
Response Problem(int status, std::string_view detail, std::string_view type = "about:blank");

// A problem that will pass, with Retry-After. Clients add their own back-off.
Response Unavailable(std::string_view detail, int status = 503);

// Status 401, with the scheme in which to try again.
Response Unauthorized(std::string_view detail, std::string challenge = "Bearer");

// The detail of a problem, fit to print; for any other response, its status.
std::string DescribeProblem(const Response& response);

// The fields of a query, decoded as a form's are. Fails on a name that comes twice.
std::map<std::string, std::string> ParseQuery(std::string_view query);

// Whether `content_type` names `media_type`, whatever its case and parameters.
bool IsMediaType(std::string_view content_type, std::string_view media_type);

}  // namespace penrose::net
