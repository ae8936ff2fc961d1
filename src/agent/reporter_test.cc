#include "agent/reporter.h"

#include "ohttp/binary_http.h"
#include "ohttp/encapsulation.h"
#include "protocol/routes.h"
#include "support/fixtures.h"
#include "support/keys.h"

namespace penrose::agent {
namespace {

// Against a stand-in for the relay and gateway, which answers with the statuses in `script`.
class ReporterTest : public testing::Test {
 protected:
  net::Response Answer(const net::Request& request) {
    const ohttp::Exchange exchange = gateway.Open(AsBytes(request.body));
    bodies.push_back(request.body);
    reports.push_back(
        protocol::Report::Decode(AsBytes(ohttp::DecodeRequest(exchange.request).content)));
    const int status = script.at(bodies.size() - 1);
    clock.Advance(seconds_per_request);
    if (status == 502) return net::Problem(status, "the relay is alone");
    const Bytes inner =
        ohttp::Encode(ohttp::BinaryResponse{status, {}, net::Problem(status, "scripted").body});
    return {.body = std::string(AsText(exchange.response_key.Seal(inner, random)))};
  }

  protocol::Period Submit() {
    Reporter reporter({test::NewTask(),
                       {2000, gateway.config()},
                       endpoint.PeerAt(server.address()),
                       std::chrono::milliseconds(1)},
                      clock, random);
    return reporter.Submit(
        {.fingerprint = test::FingerprintOf(1), .profile = test::ProfileWith(2)});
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
};

TEST_F(ReporterTest, ARetryIsTheSameReportInAFreshEncapsulation) {
  script = {502, protocol::kUnavailable, 200};
  EXPECT_EQ(Submit(), 9);
  ASSERT_EQ(reports.size(), 3);
  EXPECT_EQ(reports[0].Encode(), reports[2].Encode());
  EXPECT_NE(bodies[0].substr(7, 32), bodies[2].substr(7, 32));
  EXPECT_EQ(test::PaillierKey().Decrypt(reports[0].profile, test::ProfileWith(2).size()),
            test::ProfileWith(2));
}

TEST_F(ReporterTest, GivesUpWithTheCause) {
  clock.Advance(-70);  // Too far from the period's end for skew to explain a refusal.
  script = {502, 502, 502, 502, protocol::kOtherTask, protocol::kPeriodClosed};
  EXPECT_ERROR(Submit(), "the relay is alone (tried 4 times)");
  EXPECT_ERROR(Submit(), "the aggregator refused the report: scripted");
  EXPECT_ERROR(Submit(), "the aggregator refused the report: scripted");
  EXPECT_EQ(reports.size(), 6);
}

TEST_F(ReporterTest, AReportOvertakenByItsPeriodsEndIsMadeAnew) {
  script = {protocol::kPeriodClosed, 200};
  seconds_per_request = 1;
  EXPECT_EQ(Submit(), 10);
  EXPECT_NE(reports.at(0).id, reports.at(1).id);
  EXPECT_NE(reports.at(0).profile, reports.at(1).profile);
}

TEST_F(ReporterTest, ASmallClockSkewEitherWayLosesNothing) {
  script = {protocol::kPeriodClosed, 200, protocol::kPeriodNotOpen, 200};
  EXPECT_EQ(Submit(), 10);
  clock.Advance(2);
  EXPECT_EQ(Submit(), 9);
}

TEST_F(ReporterTest, SendsNothingUnderAnExpiredDirectory) {
  clock.Advance(901);
  EXPECT_ERROR(Submit(), "expired");
  EXPECT_TRUE(reports.empty());
}

}  // namespace
}  // namespace penrose::agent
