#include "fleet/roles/relay/relay.h"

#include "fleet/protocol/routes.h"
#include "support/fixtures.h"
#include "support/keys.h"

namespace penrose::relay {
namespace {

TEST(Relay, PassesOnTheBodyAloneAndSaysWhenTheGatewayIsGone) {
  const test::Endpoint endpoint;
  const auto describe = [](const net::Request& request) {
    return net::Response{
        400, "a/b",
        fmt::format("{}|{}|{}", request.content_type, request.authorization, request.body)};
  };
  auto gateway = std::make_unique<net::Server>(
      endpoint.options,
      std::vector<net::Route>{{.method = "POST",
                               .path = std::string(protocol::kGatewayPath),
                               .max_body_bytes = 99,
                               .handle = describe}},
      Log::Quiet("gateway"));
  const Relay relay({endpoint.options, endpoint.PeerAt(gateway->address())}, Log::Quiet("relay"));
  net::Client client(endpoint.PeerAt(relay.address()), 1000);
  const net::Request request{"POST", "/v1/relay?who=me", "message/ohttp-req; who=me", "Bearer me",
                             "sealed"};

  const net::Response response = client.Send(request);
  EXPECT_EQ(std::tie(response.status, response.content_type, response.body),
            std::tuple(400, "a/b", "message/ohttp-req||sealed"));
  gateway.reset();
  EXPECT_EQ(client.Send(request).status, 502);
}

}  // namespace
}  // namespace penrose::relay
