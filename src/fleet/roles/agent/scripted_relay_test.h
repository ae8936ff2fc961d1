#pragma once

#include <cmath>

#include "fleet/ohttp/binary_http.h"
#include "fleet/ohttp/encapsulation.h"
#include "fleet/protocol/report.h"
#include "fleet/protocol/routes.h"
#include "fleet/roles/agent/options.h"
#include "support/fixtures.h"
#include "support/keys.h"

namespace penrose::agent {

// Against a stand-in for the relay and gateway, which answers with the statuses in `script`.
class ScriptedRelayTest : public testing::Test {
 protected:
  net::Response Answer(const net::Request& request) {
    const ohttp::Exchange exchange = gateway.Open(AsBytes(request.body));
    bodies.push_back(request.body);
    reports.push_back(
        protocol::Report::Decode(AsBytes(ohttp::DecodeRequest(exchange.request).content)));
    const int status = script.at(bodies.size() - 1);
    clock.Advance(seconds_per_request);
    if (status == 429) return {.status = status, .retry_after_seconds = 15};
    if (status == 502) return net::Problem(status, "the relay is alone");
    const Bytes inner =
        ohttp::Encode(ohttp::BinaryResponse{status, {}, net::Problem(status, "scripted").body});
    return {.body = std::string(AsText(exchange.response_key.Seal(inner, random)))};
  }

  SystemRandom random;
  ManualClock clock{1099};
  int64_t seconds_per_request = 0;
  ohttp::Gateway gateway{1, SecretBytes(random.Draw(32))};
  std::vector<int> script;
  std::vector<std::string> bodies;
  std::vector<protocol::Report> reports;
  test::Endpoint endpoint;
  net::Server server{endpoint.options,
                     {{.method = "POST",
                       .path = std::string(protocol::kRelayPath),
                       .max_body_bytes = 9999,
                       .handle = [this](const net::Request& request) { return Answer(request); }}},
                     Log::Quiet("test")};
  Options options{test::NewTask(),
                  {2000, gateway.config()},
                  endpoint.PeerAt(server.address()),
                  std::chrono::milliseconds(1),
                  {HUGE_VAL, 1, 1, true}};
};

}  // namespace penrose::agent
