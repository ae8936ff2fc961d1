#include "common/net/server.h"

#include <poll.h>

#include <deque>
#include <thread>
// Boost 1.81's awaitable.hpp uses std::exchange without including its header.
#include <utility>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/core/detect_ssl.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http.hpp>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/parallel.h"
#include "common/net/failed_logins.h"
#include "common/net/monitoring.h"
#include "common/net/occupancy.h"
#include "common/net/rate_limiter.h"

namespace penrose::net {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;
using asio::awaitable;
using asio::use_awaitable;
using asio::ip::tcp;
using boost::system::error_code;
using TlsStream = asio::ssl::stream<beast::tcp_stream>;
using Parser = http::request_parser<http::string_body>;

constexpr uint32_t kMaxHeadBytes = 8192;
constexpr size_t kMaxBufferBytes = 65536;
constexpr auto kDrainPatience = std::chrono::seconds(10);
constexpr auto kLinger = std::chrono::seconds(2);
constexpr auto kAcceptPause = std::chrono::milliseconds(100);
constexpr auto kFailedLoginDelay = std::chrono::seconds(1);

constexpr Metric kRequestsMetric = {"penrose_http_requests_total", "Answers, by route and status."};
constexpr Metric kLatencyMetric = {"penrose_http_request_seconds",
                                   "The time from a request's head to its answer."};
constexpr Metric kRefusedMetric = {"penrose_connections_refused_total",
                                   "Connections closed at once, for max_connections."};
constexpr Metric kConnectionsMetric = {"penrose_connections", "Connections that are open."};
constexpr Metric kPendingMetric = {"penrose_pending_requests",
                                   "Requests that wait for their answer."};
constexpr Metric kRateLimitedMetric = {"penrose_rate_limited_total",
                                       "Requests turned away, for max_requests_per_minute."};
constexpr Metric kFailuresMetric = {"penrose_internal_errors_total",
                                    "Requests that the server failed at; its log has the causes."};
constexpr Metric kCertificateMetric = {"penrose_certificate_expiry_timestamp_seconds",
                                       "When the TLS certificate that is being served expires."};

asio::ssl::context NewTlsContext(const ServerOptions& options) {
  asio::ssl::context tls(asio::ssl::context::tlsv13_server);
  // A resumed session would link a client's connections to each other.
  SSL_CTX_set_num_tickets(tls.native_handle(), 0);
  error_code error;
  if (tls.use_certificate_chain(asio::buffer(ReadFile(options.certificate)), error)) {
    Fail("{} is not a PEM certificate", options.certificate.string());
  }
  if (tls.use_private_key(asio::buffer(ReadFile(options.private_key)), asio::ssl::context::pem,
                          error) ||
      SSL_CTX_check_private_key(tls.native_handle()) != 1) {
    Fail("{} is not the key of the certificate {}", options.private_key.string(),
         options.certificate.string());
  }
  return tls;
}

UnixSeconds CertificateExpiry(asio::ssl::context& tls) {
  std::tm time{};
  const X509* certificate = SSL_CTX_get0_certificate(tls.native_handle());
  return ASN1_TIME_to_tm(X509_get0_notAfter(certificate), &time) == 1 ? timegm(&time) : 0;
}

asio::ip::address_v6 PeerAddress(const tcp::socket& socket) {
  const asio::ip::address address = socket.remote_endpoint().address();
  return address.is_v6() ? address.to_v6() : make_address_v6(asio::ip::v4_mapped, address.to_v4());
}

Request HeadOf(const Parser& parser) {
  const auto& message = parser.get();
  const std::string target(message.target());
  const size_t mark = target.find('?');
  return {.method = std::string(message.method_string()),
          .path = target.substr(0, mark),
          .content_type = std::string(message[http::field::content_type]),
          .authorization = std::string(message[http::field::authorization]),
          .query = mark == std::string::npos ? "" : target.substr(mark + 1)};
}

Response TooLarge(const Route& route) {
  return Problem(413, fmt::format("the request is too large: the limit for its body is {} bytes",
                                  route.max_body_bytes));
}

// Throws if the peer has gone or fallen silent, since nobody is left to tell.
Response Malformed(const error_code& error) {
  if (error == http::error::header_limit) {
    return Problem(431, fmt::format("the request's head is larger than {} bytes", kMaxHeadBytes));
  }
  if (error.category() != make_error_code(http::error::bad_method).category() ||
      error == http::error::end_of_stream) {
    throw boost::system::system_error(error);
  }
  return Problem(400, fmt::format("the request is not well-formed HTTP: {}", error.message()));
}

http::response<http::string_body> ToMessage(Response response, bool keep_alive) {
  http::response<http::string_body> message;
  message.result(response.status);
  if (!response.content_type.empty()) message.set(http::field::content_type, response.content_type);
  message.set(http::field::cache_control, "no-store");
  message.set("X-Content-Type-Options", "nosniff");
  for (const auto& [name, value] : response.headers) message.set(name, value);
  if (response.retry_after_seconds > 0)
    message.set(http::field::retry_after, std::to_string(response.retry_after_seconds));
  message.body() = std::move(response.body);
  message.keep_alive(keep_alive);
  message.prepare_payload();
  return message;
}

bool HasPeerClosed(int socket) {
  pollfd watched{.fd = socket, .events = POLLRDHUP};
  return poll(&watched, 1, 0) > 0;
}

// Closing with unread input resets the connection, and the peer may then never see why its
// request was refused. So the rest is read and dropped, for a short while.
awaitable<void> Linger(beast::tcp_stream& socket) {
  socket.socket().shutdown(tcp::socket::shutdown_send);
  socket.expires_after(kLinger);
  std::vector<char> dropped(16384);
  error_code error;
  while (!error) {
    co_await socket.async_read_some(asio::buffer(dropped),
                                    asio::redirect_error(use_awaitable, error));
  }
}

}  // namespace

class Server::Implementation {
 public:
  Implementation(const ServerOptions& options, std::vector<Route> routes, Log log,
                 Monitoring monitoring)
      : address_(options.listen),
        timeout_(options.timeout),
        routes_(std::move(routes)),
        role_routes_(std::ssize(routes_)),
        log_(std::move(log)),
        tls_(NewTlsContext(options)),
        metrics_(monitoring.metrics != nullptr ? monitoring.metrics : &own_metrics_),
        failed_logins_(*metrics_, log_),
        connections_(options.max_connections),
        pending_(options.max_pending),
        handlers_(options.handler_threads) {
    while (sockets_.size() < CoreCount()) sockets_.emplace_back(1);
    if (options.max_requests_per_minute > 0) limiter_.emplace(options.max_requests_per_minute);
    // Prometheus sees no increase in a counter's first value, so these start at zero.
    for (const Metric& counter : {kRefusedMetric, kRateLimitedMetric, kFailuresMetric})
      metrics_->Add(counter, {}, 0);
    metrics_->Set(kCertificateMetric, static_cast<double>(CertificateExpiry(tls_)));
    monitoring.metrics = metrics_;
    const auto refresh = [this] {
      metrics_->Set(kConnectionsMetric, static_cast<double>(connections_.count()));
      metrics_->Set(kPendingMetric, static_cast<double>(pending_.count()));
    };
    std::ranges::move(MonitoringRoutes(options, monitoring, refresh), std::back_inserter(routes_));
    try {
      const auto found =
          tcp::resolver(listener_).resolve(address_.host, std::to_string(address_.port));
      acceptor_ = tcp::acceptor(acceptor_.get_executor(), found.begin()->endpoint());
      address_.port = acceptor_.local_endpoint().port();
      asio::co_spawn(acceptor_.get_executor(), Accept(), asio::detached);
    } catch (const boost::system::system_error& error) {
      Fail("cannot listen on {}: {}", address_.ToString(), error.code().message());
    }
  }

  // NOLINTNEXTLINE(bugprone-exception-escape): only for want of memory, when it cannot stop safely.
  ~Implementation() {
    is_draining_ = true;
    asio::post(acceptor_.get_executor(), [this] {
      error_code ignored;
      std::ignore = acceptor_.close(ignored);
    });
    exchanges_.AwaitEmpty(kDrainPatience);
    // The pools post to each other, and so does a late reply, so all fall still before any goes.
    listener_.join();
    for (asio::thread_pool& thread : sockets_) {
      thread.stop();
      thread.join();
    }
    handlers_.join();
    workers_.join();
    monitor_.join();
    delayer_.join();
    while (!pending_.AwaitEmpty(kDrainPatience)) {
    }
  }

  const Address& address() const { return address_; }

 private:
  awaitable<void> Accept() {
    for (size_t turn = 0; acceptor_.is_open(); ++turn) {
      const asio::any_io_executor thread = sockets_[turn % sockets_.size()].get_executor();
      error_code error;
      tcp::socket socket =
          co_await acceptor_.async_accept(thread, asio::redirect_error(use_awaitable, error));
      if (error == asio::error::operation_aborted) break;
      if (error) {
        // Usually out of descriptors, which time-outs will free.
        asio::steady_timer pause(listener_, kAcceptPause);
        co_await pause.async_wait(use_awaitable);
      } else if (Occupancy::Place place = connections_.Enter()) {
        // A connection that fails ends in an exception, which concerns nobody else.
        asio::co_spawn(thread, Converse(std::move(socket), std::move(place)), asio::detached);
      } else {
        metrics_->Add(kRefusedMetric);
      }
    }
  }

  awaitable<void> Converse(tcp::socket accepted, [[maybe_unused]] Occupancy::Place place) {
    accepted.set_option(tcp::no_delay(true));
    const RateLimiter::Bucket client =
        limiter_ ? limiter_->BucketOf(PeerAddress(accepted).to_bytes()) : 0;
    TlsStream stream(std::move(accepted), tls_);
    beast::tcp_stream& socket = stream.next_layer();
    beast::flat_buffer buffer(kMaxBufferBytes);
    socket.expires_after(timeout_);
    const bool is_tls = co_await beast::async_detect_ssl(socket, buffer, use_awaitable);
    if (is_tls) {
      buffer.consume(
          co_await stream.async_handshake(TlsStream::server, buffer.data(), use_awaitable));
    } else {
      const auto message =
          ToMessage(Problem(400, "this server speaks only TLS: use https://"), false);
      co_await http::async_write(socket, message, use_awaitable);
    }
    // Beast reads only as much at a time as there is room for.
    buffer.reserve(kMaxHeadBytes);
    for (bool keep_alive = is_tls; keep_alive;)
      keep_alive = co_await Exchange(stream, buffer, client);
    co_await Linger(socket);
  }

  // Returns whether the connection stays open.
  awaitable<bool> Exchange(TlsStream& stream, beast::flat_buffer& buffer,
                           RateLimiter::Bucket client) {
    Parser parser;
    parser.header_limit(kMaxHeadBytes);
    parser.body_limit(UINT64_MAX);
    error_code error;
    stream.next_layer().expires_after(timeout_);
    co_await http::async_read_header(stream, buffer, parser,
                                     asio::redirect_error(use_awaitable, error));
    Occupancy::Place under_way = exchanges_.Enter();
    const int64_t start_ns = MonotonicNs();
    Metrics::Labels labels = {{"route", "none"}};
    Request request = HeadOf(parser);
    request.is_abandoned = [this, socket = stream.next_layer().socket().native_handle()] {
      return is_draining_ || HasPeerClosed(socket);
    };
    std::variant<const Route*, Response> found =
        error ? Malformed(error) : FindRoute(routes_, request);
    if (std::holds_alternative<const Route*>(found)) {
      const Route& route = *std::get<const Route*>(found);
      labels["route"] = route.path;
      found = co_await Answer(stream, buffer, parser, route, request, client);
    }
    auto& response = std::get<Response>(found);
    metrics_->Observe(kLatencyMetric, labels, MonotonicNs() - start_ns);
    if (response.status == 401 && !request.authorization.empty()) co_await HoldBack(request);
    labels["status"] = std::to_string(response.status);
    metrics_->Add(kRequestsMetric, labels);

    const bool keep_alive = parser.is_done() && parser.keep_alive() && !is_draining_;
    if (response.make_part) {
      // A download can last for as long as its client likes, so a server that stops cuts it off.
      under_way.reset();
      const bool is_chunked = parser.get().version() >= 11;
      co_await WriteParts(stream, std::move(response), is_chunked);
      co_return false;
    }
    auto message = ToMessage(std::move(response), keep_alive);
    if (parser.get().method() == http::verb::head) message.body().clear();
    stream.next_layer().expires_after(timeout_);
    co_await http::async_write(stream, message, use_awaitable);
    co_return keep_alive;
  }

  // Without chunks, which HTTP/1.0 lacks, only the connection's end marks that of the body.
  awaitable<void> WriteParts(TlsStream& stream, Response response, bool is_chunked) {
    const size_t parts = response.parts;
    const auto make_part = std::move(response.make_part);
    auto head = ToMessage(std::move(response), false);
    head.erase(http::field::content_length);
    head.chunked(is_chunked);
    http::response_serializer<http::string_body> serializer(head);
    stream.next_layer().expires_after(timeout_);
    co_await http::async_write_header(stream, serializer, use_awaitable);
    for (size_t i = 0; i < parts; ++i) {
      const std::string part = make_part(i);
      stream.next_layer().expires_after(timeout_);
      if (!is_chunked) {
        co_await asio::async_write(stream, asio::buffer(part), use_awaitable);
      } else if (!part.empty()) {
        co_await asio::async_write(stream, http::make_chunk(asio::buffer(part)), use_awaitable);
      }
    }
    if (is_chunked) co_await asio::async_write(stream, http::make_chunk_last(), use_awaitable);
  }

  awaitable<Response> Answer(TlsStream& stream, beast::flat_buffer& buffer, Parser& parser,
                             const Route& route, Request& request, RateLimiter::Bucket client) {
    error_code error;
    if (parser.content_length().value_or(0) > route.max_body_bytes) co_return TooLarge(route);

    parser.body_limit(route.max_body_bytes);
    stream.next_layer().expires_after(timeout_);
    if (beast::iequals(parser.get()[http::field::expect], "100-continue")) {
      constexpr std::string_view kContinue = "HTTP/1.1 100 Continue\r\n\r\n";
      co_await asio::async_write(stream, asio::buffer(kContinue), use_awaitable);
    }
    co_await http::async_read(stream, buffer, parser, asio::redirect_error(use_awaitable, error));
    if (error) co_return error == http::error::body_limit ? TooLarge(route) : Malformed(error);

    request.body = std::move(parser.get().body());
    LateResponse late = [&] { return route.handle(request); };
    const bool is_monitoring = &route - routes_.data() >= role_routes_;
    if (!is_monitoring) {
      if (std::optional<Response> refusal = LimitRate(client)) co_return *std::move(refusal);
    }
    if (!route.is_instant) {
      Occupancy::Place place = is_monitoring ? nullptr : pending_.Enter();
      if (!is_monitoring && !place) co_return Unavailable("the server is overloaded");
      asio::thread_pool& usual = route.handle_later ? workers_ : handlers_;
      asio::thread_pool& pool = is_monitoring ? monitor_ : usual;
      late = co_await Dispatch(pool, route, request, std::move(place));
    }
    try {
      co_return late();
    } catch (const std::exception& failure) {
      co_return Failure(route, failure);
    }
  }

  std::optional<Response> LimitRate(RateLimiter::Bucket client) {
    const int64_t seconds = limiter_ ? limiter_->SecondsToWait(client, MonotonicNs()) : 0;
    if (seconds == 0) return std::nullopt;
    metrics_->Add(kRateLimitedMetric);
    Response refusal = Problem(429, "too many requests have come from this address");
    refusal.retry_after_seconds = seconds;
    return refusal;
  }

  // Only the failed login waits, so nobody can lock out those who have the secret. All wait equally
  // long, so one thread serves any number of them in turn.
  awaitable<void> HoldBack(const Request& request) {
    failed_logins_.Record();
    const auto end = std::chrono::steady_clock::now() + kFailedLoginDelay;
    Route pause;
    pause.handle = [end](const Request&) {
      std::this_thread::sleep_until(end);
      return Response();
    };
    co_await Dispatch(delayer_, pause, request, nullptr);
  }

  // Runs the handler in `pool`, and goes on once there is a reply.
  awaitable<LateResponse> Dispatch(asio::thread_pool& pool, const Route& route,
                                   const Request& request, Occupancy::Place place) {
    const auto start = [this, &pool, &route, &request](auto resume, Occupancy::Place held) {
      const auto waiting = std::make_shared<std::pair<decltype(resume), Occupancy::Place>>(
          std::move(resume), std::move(held));
      const Reply reply = [waiting](LateResponse late) {
        const auto thread = asio::get_associated_executor(waiting->first);
        asio::post(thread, [next = std::move(waiting->first), late = std::move(late)]() mutable {
          next(std::move(late));
        });
        waiting->second.reset();
      };
      asio::post(pool, [this, &route, &request, reply] { Handle(route, request, reply); });
    };
    return asio::async_initiate<const asio::use_awaitable_t<>&, void(LateResponse)>(
        start, use_awaitable, std::move(place));
  }

  void Handle(const Route& route, const Request& request, const Reply& reply) const {
    try {
      if (route.handle_later) {
        route.handle_later(request, reply);
      } else {
        reply(Ready(route.handle(request)));
      }
    } catch (const std::exception& failure) {
      reply(Ready(Failure(route, failure)));
    }
  }

  Response Failure(const Route& route, const std::exception& failure) const {
    metrics_->Add(kFailuresMetric);
    log_.Warn(fmt::format("{} {} failed: {}", route.method, route.path, failure.what()));
    return Problem(500, "the server failed; its log has the cause");
  }

  Address address_;
  std::chrono::milliseconds timeout_;
  // The role's, and then those for monitoring, which no limit applies to.
  std::vector<Route> routes_;
  int64_t role_routes_;
  Log log_;
  asio::ssl::context tls_;
  Metrics own_metrics_;
  Metrics* metrics_;
  FailedLogins failed_logins_;
  std::optional<RateLimiter> limiter_;
  std::atomic<bool> is_draining_ = false;
  Occupancy connections_;
  // From a request's head to the end of its response; and, within that, while it is handled.
  Occupancy exchanges_;
  Occupancy pending_;
  asio::thread_pool handlers_;
  // For handlers that compute, and hardly wait. More would only take the cores from each other.
  asio::thread_pool workers_{CoreCount()};
  // Health is shown however busy the others are.
  asio::thread_pool monitor_{1};
  asio::thread_pool delayer_{1};
  // Each connection keeps to one thread, and so needs no lock.
  std::deque<asio::thread_pool> sockets_;
  asio::thread_pool listener_{1};
  tcp::acceptor acceptor_{listener_};
};

Server::Server(const ServerOptions& options, std::vector<Route> routes, Log log,
               Monitoring monitoring)
    : implementation_(std::make_unique<Implementation>(options, std::move(routes), std::move(log),
                                                       std::move(monitoring))) {}

Server::~Server() = default;

const Address& Server::address() const { return implementation_->address(); }

}  // namespace penrose::net
