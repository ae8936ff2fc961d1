#include <future>
#include <thread>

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

TEST(Server, StopsCleanlyWhileAHandlerRuns) {
  const test::Endpoint endpoint;
  std::promise<void> entered;
  std::atomic<bool> finished = false;
  const auto slow = [&](const Request&) {
    entered.set_value();
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    finished = true;
    return Response();
  };
  auto server = std::make_unique<Server>(
      endpoint.options, std::vector<Route>{{.method = "GET", .path = "/", .handle = slow}},
      Log::Quiet("test"));
  Client client(endpoint.PeerAt(server->address()), 1000);
  const std::jthread caller([&] { test::ErrorOf([&] { client.Send({"GET", "/"}); }); });
  entered.get_future().wait();
  server.reset();
  EXPECT_TRUE(finished);
  EXPECT_THROW(client.Send({"GET", "/"}), Unreachable);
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
