#include <future>
#include <set>
#include <thread>

#include "common/base/clock.h"
#include "common/net/rate_limiter.h"
#include "support/fixtures.h"
#include "support/keys.h"

namespace penrose::net {
namespace {

using testing::HasSubstr;

std::vector<Route> TestRoutes() {
  const auto echo = [](const Request& request) {
    return Response{.content_type = "text/plain", .body = request.path + request.body};
  };
  const auto guard = [](const Request& head) -> std::optional<Response> {
    if (Credentials(head.authorization, "bearer") == "open") return std::nullopt;
    return Problem(401, "no token");
  };
  return {{.method = "POST",
           .path = "/echo",
           .content_type = "text/plain",
           .max_body_bytes = 10,
           .handle = echo},
          {.method = "GET", .path = "/guarded/*", .guard = guard, .handle = echo},
          {.method = "GET", .path = "/broken", .handle = [](const Request&) -> Response {
             Fail("private detail");
           }}};
}

class ServerTest : public testing::Test {
 protected:
  test::Endpoint endpoint;
  Server server{endpoint.options, TestRoutes(), Log::Quiet("test")};
  Client client{endpoint.PeerAt(server.address()), 1000};
};

TEST_F(ServerTest, RoutesByMethodPathAndType) {
  EXPECT_EQ(client.Send({"POST", "/echo?x", "Text/Plain; charset=utf-8", "", "0123456789"}).body,
            "/echo0123456789");
  EXPECT_EQ(client.Send({"GET", "/echo"}).status, 405);
  EXPECT_EQ(client.Send({"GET", "/echoes"}).status, 404);
  EXPECT_EQ(client.Send({"POST", "/echo", "text/html"}).status, 415);
  EXPECT_EQ(client.Send({"GET", "/guarded/1"}).status, 401);
  EXPECT_EQ(client.Send({"GET", "/guarded/1", "", "BEARER  open"}).body, "/guarded/1");
}

TEST_F(ServerTest, AnOversizedRequestHearsWhy) {
  for (const size_t size : {11, 5'000'000}) {
    const Response response =
        client.Send({"POST", "/echo", "text/plain", "", std::string(size, 'x')});
    EXPECT_EQ(response.status, 413);
    EXPECT_THAT(DescribeProblem(response), HasSubstr("10 bytes"));
  }
  EXPECT_EQ(client.Send({"GET", "/guarded/1", "", std::string(20000, 'x')}).status, 431);
  EXPECT_EQ(client.Send({"POST", "/echo", "text/plain"}).status, 200);
}

TEST_F(ServerTest, AFailingHandlerTellsTheClientNothing) {
  const Response response = client.Send({"GET", "/broken"});
  EXPECT_EQ(response.status, 500);
  EXPECT_THAT(response.body, testing::Not(HasSubstr("private")));
}

TEST_F(ServerTest, TheClientTrustsOneCertificateAndBoundsAnswers) {
  const test::Endpoint stranger;
  EXPECT_ERROR(Client(stranger.PeerAt(server.address()), 1000).Send({"GET", "/"}),
               "expected TLS certificate");
  EXPECT_ERROR(Client({server.address().Url()}, 1000).Send({"GET", "/"}),
               "expected TLS certificate");
  EXPECT_ERROR(Client(endpoint.PeerAt(server.address()), 5).Send({"GET", "/"}),
               "larger than 5 bytes");
  EXPECT_ERROR(Client({"http://127.0.0.1:1"}, 5), "must start with https://");
  EXPECT_ERROR(client.Send({"GET", "/", "", "a\r\nX: y"}), "line break");
}

TEST_F(ServerTest, BadOptionsAreNamed) {
  ServerOptions options = endpoint.options;
  options.listen = server.address();
  EXPECT_ERROR(Server(options, {}, Log::Quiet("test")), "Address already in use");
  const test::Endpoint stranger;
  options.private_key = stranger.options.private_key;
  EXPECT_ERROR(Server(options, {}, Log::Quiet("test")), "is not the key of the certificate");
}

// Its one route answers when the test says so.
class PatientServerTest : public testing::Test {
 protected:
  void Start() {
    const auto keep = [this](const Request&, const Reply& reply) { entered.set_value(reply); };
    server = std::make_unique<Server>(
        endpoint.options, std::vector<Route>{{.method = "GET", .path = "/", .handle_later = keep}},
        Log::Quiet("test"),
        Monitoring{.obstacle = [this] { return std::string(is_ready ? "" : "not yet"); }});
    peer = endpoint.PeerAt(server->address());
  }

  Response Get(const std::string& path, const std::string& authorization = "") const {
    return Client(peer, 100'000).Send({"GET", path, "", authorization});
  }

  // Returns once the server has the request.
  Reply Occupy() {
    waiting = std::async(std::launch::async, [this] { return Get("/"); });
    return entered.get_future().get();
  }

  test::Endpoint endpoint;
  std::promise<Reply> entered;
  std::atomic<bool> is_ready = true;
  std::unique_ptr<Server> server;
  Peer peer;
  std::future<Response> waiting;
};

TEST_F(PatientServerTest, StoppingRefusesNewcomersAndAnswersWhatIsUnderWay) {
  Start();
  const Reply reply = Occupy();
  const std::jthread stopper([&] { server.reset(); });
  while (test::ErrorOf([&] { Get("/healthz"); }) == "no error") std::this_thread::yield();
  reply(Ready({.body = "done"}));
  EXPECT_EQ(waiting.get().body, "done");
}

TEST_F(PatientServerTest, AnOverloadedServerSaysWhenToComeBackAndStillShowsItsHealth) {
  endpoint.options.max_pending = 1;
  Start();
  const Reply reply = Occupy();
  const Response refused = Get("/");
  EXPECT_EQ(std::pair(refused.status, refused.retry_after_seconds), std::pair(503, int64_t{1}));
  EXPECT_EQ(Get("/readyz").status, 200);
  is_ready = false;
  EXPECT_EQ(DescribeProblem(Get("/readyz")), "not yet");
  EXPECT_EQ(Get("/healthz").status, 200);
  EXPECT_EQ(Get("/metrics").status, 404);
  reply([]() -> Response { Fail("late failure"); });
  EXPECT_EQ(waiting.get().status, 500);
}

TEST_F(PatientServerTest, ConnectionsBeyondTheLimitAreClosedUntilOneEnds) {
  endpoint.options.max_connections = 1;
  Start();
  const Reply reply = Occupy();
  EXPECT_THROW(Get("/healthz"), Unreachable);
  reply(Ready({}));
  EXPECT_EQ(waiting.get().status, 200);
  while (test::ErrorOf([&] { Get("/healthz"); }) != "no error") std::this_thread::yield();
}

TEST_F(PatientServerTest, MetricsNeedTheTokenAndHoldNothingOfARequest) {
  const std::string token(64, 'a');
  const test::TemporaryFile file(token);
  endpoint.options.metrics_token = file.path();
  Start();
  Get("/private-path");
  EXPECT_EQ(Get("/metrics").status, 401);
  EXPECT_EQ(Get("/metrics", "Bearer " + std::string(64, 'b')).status, 401);
  const std::string text = Get("/metrics", "Bearer " + token).body;
  EXPECT_THAT(text, HasSubstr("penrose_http_requests_total{route=\"none\",status=\"401\"} 2\n"));
  EXPECT_THAT(text, testing::Not(HasSubstr("private")));
}

TEST(RateLimiter, AllowsAMinuteAtOnceAndThenTheRate) {
  RateLimiter limiter(20);
  const int64_t now = 1000 * kSecondNs;
  for (int i = 0; i < 20; ++i) EXPECT_EQ(limiter.SecondsToWait(1, now), 0);
  EXPECT_EQ(limiter.SecondsToWait(1, now), 3);
  EXPECT_EQ(limiter.SecondsToWait(2, now), 0);
  EXPECT_EQ(limiter.SecondsToWait(1, now + (3 * kSecondNs) - 1), 1);
  EXPECT_EQ(limiter.SecondsToWait(1, now + (3 * kSecondNs)), 0);
  EXPECT_EQ(limiter.SecondsToWait(1, now + (3 * kSecondNs)), 3);
}

TEST(RateLimiter, AClientIsAnAddressOfIpv4OrANetworkOfIpv6) {
  const RateLimiter limiter(1);
  const auto buckets = [&](std::array<uint8_t, 16> address, size_t varied) {
    std::set<RateLimiter::Bucket> found;
    for (int byte = 0; byte < 256; ++byte) {
      address.at(varied) = static_cast<uint8_t>(byte);
      found.insert(limiter.BucketOf(address));
    }
    return found.size();
  };
  EXPECT_GT(buckets({0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff, 192, 0, 2}, 15), 200U);
  EXPECT_GT(buckets({0x20, 0x01, 0x0d, 0xb8}, 7), 200U);
  EXPECT_EQ(buckets({0x20, 0x01, 0x0d, 0xb8}, 8), 1U);
}

TEST(Address, IsParsedStrictly) {
  EXPECT_EQ(Address::Parse("[::1]:80").Url(), "https://[::1]:80");
  EXPECT_TRUE(Address::Parse("127.0.0.2:0").IsLoopback());
  EXPECT_FALSE(Address::Parse("127.example:1").IsLoopback());
  for (const char* bad : {"", "host", ":80", "host:", "host:65536", "::1:80", "a\"b:1", "a/b:1"}) {
    EXPECT_ERROR(Address::Parse(bad), "is not an address");
  }
}

}  // namespace
}  // namespace penrose::net
