#include "fleet/roles/agent/report_sender.h"

#include <set>

#include "fleet/roles/agent/scripted_relay_test.h"

namespace penrose::agent {
namespace {

// Periods last 100 s. Period 9 is reported from 1000 s to 1100 s.
class ReportSenderTest : public ScriptedRelayTest {
 protected:
  ReportSenderTest() { clock.Advance(1000 - clock.Now()); }

  static SpooledReport DraftFor(int gpu, protocol::Period period = 9) {
    return {.gpu_uuid = std::to_string(gpu),
            .period = period,
            .draft = {{.fingerprint = test::FingerprintOf(1), .profile = test::ProfileWith(2)}}};
  }

  std::set<int64_t> WaitingTimes() {
    std::set<int64_t> times;
    for (const SpooledReport& report : spool.InState(SpooledReport::kWaiting))
      times.insert(report.time_ns);
    return times;
  }

  void DeliverUntil(UnixSeconds end) {
    for (; clock.Now() <= end; clock.Advance(1)) {
      if (spool.NextDueNs().value_or(INT64_MAX) > clock.NowNs()) continue;
      // As after a restart: all that a retry needs is in the spool.
      Spool reopened(folder.path() / "spool.db", options.task.id());
      ReportSender(options, reopened, folder.path() / "wallet.db", clock, random, Log::Silent())
          .DeliverNext();
    }
  }

  using Counts = std::map<std::string, int64_t>;
  TemporaryFolder folder;
  Spool spool{folder.path() / "spool.db", options.task.id()};
  ReportSender sender{options, spool, folder.path() / "wallet.db", clock, random, Log::Silent()};
};

TEST_F(ReportSenderTest, EachReportGetsItsOwnTimeAndAnOutageDoesNotBunchThem) {
  for (int gpu = 0; gpu < 60; ++gpu) spool.Save(DraftFor(gpu));
  spool.Save(DraftFor(0, 10));
  sender.ScheduleDrafts(10);
  EXPECT_EQ(spool.CountByState(), (Counts{{"draft", 1}, {"waiting", 60}}));
  const auto expect_spread = [&](int64_t first, int64_t last) {
    const std::set<int64_t> times = WaitingTimes();
    ASSERT_EQ(times.size(), 60);
    EXPECT_GE(*times.begin(), first * kSecondNs);
    EXPECT_LE(*times.rbegin(), last * kSecondNs);
    EXPECT_GT(*times.rbegin() - *times.begin(), (last - first) * kSecondNs / 2);
  };
  expect_spread(1002, 1090);
  clock.Advance(60);
  sender.RescheduleOverdue();
  expect_spread(1060, 1090);
}

TEST_F(ReportSenderTest, RetriesWaitAsLongAsAskedAndThenSpreadOut) {
  script.assign(20, 429);
  for (int gpu = 0; gpu < 20; ++gpu) {
    SpooledReport report = DraftFor(gpu);
    sender.Deliver(report);
  }
  const std::set<int64_t> times = WaitingTimes();
  ASSERT_EQ(times.size(), 20);
  EXPECT_GE(*times.begin(), 1015 * kSecondNs);
  EXPECT_LE(*times.rbegin(), 1025 * kSecondNs);
  EXPECT_GT(*times.rbegin() - *times.begin(), 3 * kSecondNs);
}

TEST_F(ReportSenderTest, ARetryAfterARestartIsTheSameReportAndThePeriodGetsNoSecond) {
  script = {502, 200};
  spool.Save(DraftFor(0));
  sender.ScheduleDrafts(10);
  DeliverUntil(1099);
  ASSERT_EQ(reports.size(), 2);
  EXPECT_EQ(reports[0].Encode(), reports[1].Encode());
  EXPECT_EQ(spool.Spent().at(0).reports, 1);
  EXPECT_FALSE(spool.Save(DraftFor(0)));
  EXPECT_EQ(spool.CountByState(), (Counts{{"sent", 1}}));
}

TEST_F(ReportSenderTest, AReportThatCannotBeSealedWaitsAndSpendsNoPrivacy) {
  script = {200};
  SpooledReport report = DraftFor(0);
  {
    const test::SchemeFailure failure(test::SchemeFailure::kSeal);
    sender.Deliver(report);
  }
  EXPECT_THAT(spool.Latest(1).at(0).problem, testing::HasSubstr("told to fail"));
  EXPECT_TRUE(reports.empty() && spool.Spent().empty());
  DeliverUntil(1099);
  EXPECT_EQ(spool.CountByState(), (Counts{{"sent", 1}}));
}

TEST_F(ReportSenderTest, WhatIsRefusedOrTooLateIsCountedWithItsReason) {
  script = {protocol::kOtherTask};
  spool.Save(DraftFor(0));
  spool.Save(DraftFor(0, 8));
  sender.ScheduleDrafts(10);
  DeliverUntil(1099);
  EXPECT_EQ(spool.CountByState(), (Counts{{"expired", 1}, {"refused", 1}}));
  EXPECT_THAT(spool.Latest(1).at(0).problem, testing::HasSubstr("scripted"));
}

TEST_F(ReportSenderTest, TheLogIsBoundedAndNeverDropsAPendingReport) {
  Spool small(folder.path() / "small.db", options.task.id(), 5);
  small.Save(DraftFor(0));
  for (int gpu = 1; gpu < 9; ++gpu) {
    SpooledReport report = DraftFor(gpu);
    report.state = SpooledReport::kSent;
    small.Update(report);
  }
  EXPECT_EQ(small.CountByState(), (Counts{{"draft", 1}, {"sent", 5}}));
}

TEST_F(ReportSenderTest, TheListsThatHoldAtSendingDecide) {
  script = {200, 200, 200};
  int gpu = 0;
  for (const char* folder_name : {"/open/", "/denied/", "/private/"}) {
    SpooledReport report = DraftFor(gpu++);
    report.draft.identity = {"python train.py", 7, folder_name};
    spool.Save(report);
  }
  sender.ScheduleDrafts(10);
  options.policy = Policy({}, {"/denied/"}, {"/private/"});
  DeliverUntil(1099);
  std::set<profile::Fingerprint> sent;
  for (const protocol::Report& report : reports) sent.insert(report.fingerprint);
  EXPECT_EQ(sent, (std::set{test::FingerprintOf(1), profile::Fingerprint::Idle(),
                            profile::Fingerprint()}));
}

TEST_F(ReportSenderTest, AReportThatMayHaveArrivedIsNeverSealedAnew) {
  script = {502};
  SpooledReport report = DraftFor(0);
  report.draft.identity = {"python train.py", 7};
  sender.Deliver(report);
  options.policy = Policy({}, {}, {"train"});
  DeliverUntil(1099);
  EXPECT_EQ(reports.size(), 1);
  EXPECT_THAT(spool.Latest(1).at(0).problem, testing::HasSubstr("settings changed"));
}

// A new sender and spool each time, as after a restart.
TEST_F(ReportSenderTest, AGpuCarriesFewReportsAndItsLossIsCountedByThat) {
  options.task = test::NewTask({.period_seconds = 100, .guarantee = protocol::Guarantee()});
  options.directory.expires = INT64_MAX;
  script.assign(31, 200);
  const auto send = [&](int gpu, uint64_t application) {
    Spool reopened(folder.path() / "ladder.db", options.task.id(), 1);
    SpooledReport report = DraftFor(gpu, options.task.OpenPeriod(clock.Now()));
    report.draft.observation = {.fingerprint = test::FingerprintOf(application),
                                .profile = profile::Profile(options.task.layout().slots())};
    ReportSender(options, reopened, folder.path() / "wallet.db", clock, random, Log::Silent())
        .Deliver(report);
    return std::pair(reports.back().reach, reopened.Spent().at(0));
  };
  std::string reaches;
  Spending spent;
  for (uint64_t period = 0; period < 30; ++period, clock.Advance(100)) {
    protocol::Level reach = 0;
    std::tie(reach, spent) = send(0, period / 2);
    reaches += std::to_string(reach);
  }
  EXPECT_EQ(reaches, "202000202000101000101000101000");
  EXPECT_DOUBLE_EQ(spent.loss.Times(spent.reports).rho,
                   privacy::LossOf(options.task.parameters(), 30, 30).rho);
  options.requirements.allow_carrying = false;
  EXPECT_EQ(send(1, 1).first, 0);
}

}  // namespace
}  // namespace penrose::agent
