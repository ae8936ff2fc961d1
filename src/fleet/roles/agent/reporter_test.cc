#include "fleet/roles/agent/reporter.h"

#include "fleet/roles/agent/scripted_relay_test.h"

namespace penrose::agent {
namespace {

class ReporterTest : public ScriptedRelayTest {
 protected:
  protocol::Period Submit() {
    return Reporter(options, clock, random)
        .Submit({.fingerprint = test::FingerprintOf(1), .profile = test::ProfileWith(2)});
  }
};

TEST_F(ReporterTest, ARetryIsTheSameReportInAFreshEncapsulation) {
  script = {502, protocol::kUnavailable, 200};
  EXPECT_EQ(Submit(), 9);
  ASSERT_EQ(reports.size(), 3);
  EXPECT_EQ(reports[0].Encode(), reports[2].Encode());
  EXPECT_NE(bodies[0].substr(7, 32), bodies[2].substr(7, 32));
  EXPECT_EQ(test::Open(options.task, test::ReleaseOf(options.task, reports[0].profile)),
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
  options.task = test::NewEncryptedTask();
  script = {protocol::kPeriodClosed, 200};
  seconds_per_request = 1;
  EXPECT_EQ(Submit(), 10);
  EXPECT_NE(reports.at(0).id, reports.at(1).id);
  EXPECT_NE(reports.at(0).profile, reports.at(1).profile);
}

TEST_F(ReporterTest, AReportThatMayHaveCountedIsNotMadeAnew) {
  script = {502, protocol::kPeriodClosed};
  EXPECT_ERROR(Submit(), "may have been counted");
  EXPECT_EQ(reports.size(), 2);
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
