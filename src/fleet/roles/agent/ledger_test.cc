#include "fleet/roles/agent/ledger.h"

#include <numeric>
#include <set>

#include "support/fixtures.h"

namespace penrose::agent {
namespace {

using profile::Fingerprint;
using test::kMass;

TEST(Policy, DenialWinsAndTheUnknownIsTreatedReticently) {
  const Policy policy({"python*train", "user:1000"}, {"secret", "user:root"}, {"/home/"});
  EXPECT_TRUE(policy.Allows({"/usr/bin/python3 -u train.py", 7}));
  EXPECT_TRUE(policy.Allows({"./solver", 1000}));
  EXPECT_FALSE(policy.Allows({"./solver", 7}));
  EXPECT_FALSE(policy.Allows({"python train.py --data secret/", 1000}));
  EXPECT_FALSE(policy.Allows({"python train.py", 0}));
  EXPECT_FALSE(policy.Allows({"", 1000}));
  EXPECT_FALSE(policy.Allows({"python train.py", std::nullopt}));
  EXPECT_TRUE(policy.IsPrivate({"/home/a/b", 7}));
  EXPECT_TRUE(policy.IsPrivate({"", 7}));
  EXPECT_FALSE(policy.IsPrivate({"/opt/b", 7}));
  EXPECT_FALSE(policy.Allows({"python train.py", 7, "/data/secret/"}));
  EXPECT_FALSE(policy.Allows({"worker", 7, "python train.py"}));
  EXPECT_TRUE(Policy().Allows({}));
  EXPECT_FALSE(Policy().IsPrivate({}));
  EXPECT_ERROR(Policy({""}, {}, {}), "empty entry");
  EXPECT_ERROR(Policy({}, {"user:no such"}, {}), "no user \"no such\"");
}

// Process n is called "job n"; those from 1000 cannot be seen. A period has 100 seconds.
class LedgerTest : public testing::Test {
 protected:
  Ledger NewLedger() {
    const auto identify = [](int64_t pid) {
      return pid < 1000 ? Identity{fmt::format("job {}", pid), 1} : Identity();
    };
    return {
        task,
        policy,
        {{{"GPU-0", "NVIDIA H100"}}, identify, [&](int64_t id) { return connected.contains(id); }},
        random};
  }

  static live::GpuState State(int64_t seconds, std::optional<std::vector<live::Holder>> holders,
                              std::optional<double> utilization = 95) {
    return {.reading = {.duration_ns = seconds * kSecondNs, .utilization = utilization},
            .holders = std::move(holders)};
  }

  static std::vector<live::Holder> Held(std::initializer_list<live::Holder> holders) {
    return holders;
  }

  void Trace(Ledger& ledger, int64_t id, bool is_private = false) {
    live::Process process{.id = id, .command = fmt::format("job {}", id), .is_private = is_private};
    connected.insert(id);
    ASSERT_TRUE(ledger.Admit(process));
    ledger.OnKernel({.name = "gemm", .location = {.process = id}, .start_ns = 0, .duration_ns = 9});
    ledger.OnWindow({.process = id, .duration_ns = 10, .stands_for_ns = 100});
  }

  static Draft DraftOf(Ledger& ledger) {
    return ledger.DraftOf(0).value_or(Draft{.active_ns = -1});
  }

  int64_t Mass(const Draft& draft, std::string_view histogram) const {
    const auto bins = task.layout->Named(histogram).In(draft.observation.profile);
    return std::accumulate(bins.begin(), bins.end(), int64_t{0});
  }

  protocol::TaskParameters task{.period_seconds = 100};
  Policy policy;
  std::set<int64_t> connected;
  SeededRandom random{1};
};

TEST_F(LedgerTest, AGpuWithoutWorkIsIdleAndOneThatCannotBeReadHasNoReport) {
  Ledger ledger = NewLedger();
  ledger.Charge(State(10, std::nullopt, std::nullopt));
  EXPECT_FALSE(ledger.DraftOf(0));
  ledger.Charge(State(10, Held({}), 2));
  const Draft draft = DraftOf(ledger);
  EXPECT_EQ(draft.observation.fingerprint, Fingerprint::Idle());
  EXPECT_EQ(draft.observation.gpu.name(), "H100");
  EXPECT_EQ(draft.observation.profile[1], kMass);
  EXPECT_EQ(Mass(draft, "utilization"), kMass);
  EXPECT_EQ(Mass(draft, "power"), 0);
}

TEST_F(LedgerTest, WorkWithoutKernelsIsUntracedAndHasOnlyCounters) {
  Ledger ledger = NewLedger();
  ledger.OnCopy({.location = {.process = 1}, .duration_ns = 5, .bytes = 8});
  ledger.OnWindow({.process = 1, .duration_ns = 10, .stands_for_ns = 100});
  ledger.Charge(State(25, Held({{1}})));
  const Draft draft = DraftOf(ledger);
  EXPECT_EQ(draft.observation.fingerprint, Fingerprint::Untraced());
  EXPECT_EQ(draft.observation.profile[0], kMass / 4);
  EXPECT_EQ(Mass(draft, "utilization"), kMass);
  EXPECT_EQ(Mass(draft, "time") + Mass(draft, "copy_size"), 0);
}

// Job 1 has ended before a restart, job 2 after it, and jobs 3 and 4 share the GPU unequally.
TEST_F(LedgerTest, AProcessIsDrawnInProportionToItsTime) {
  std::map<std::string, int> drawn;
  for (int trial = 0; trial < 1000; ++trial) {
    Ledger before = NewLedger();
    before.Charge(State(10, Held({{1}})));
    Ledger ledger = NewLedger();
    ledger.Restore(0, DraftOf(before));
    ledger.Charge(State(30, Held({{2}})));
    ledger.Charge(State(60, Held({{3, 80}, {4, 16}, {5, 0}})));
    const Draft draft = DraftOf(ledger);
    ASSERT_EQ(draft.active_ns, 100 * kSecondNs);
    ++drawn[draft.identity.command];
  }
  EXPECT_NEAR(drawn["job 1"], 100, 35);
  EXPECT_NEAR(drawn["job 2"], 300, 50);
  EXPECT_NEAR(drawn["job 3"], 500, 55);
  EXPECT_NEAR(drawn["job 4"], 100, 35);
  EXPECT_EQ(drawn["job 5"], 0);
}

TEST_F(LedgerTest, CountersOfASharedGpuAreNobodys) {
  Ledger ledger = NewLedger();
  EXPECT_FALSE(ledger.Charge(State(10, Held({{1}, {2}}))));
  EXPECT_EQ(Mass(DraftOf(ledger), "utilization"), 0);
  EXPECT_EQ(ledger.Charge(State(10, Held({{1, 95}, {2, 5}}))), 1);
}

TEST_F(LedgerTest, ADeniedProcessLeavesNoTimeAndNoCounters) {
  policy = Policy({}, {"job 2"}, {});
  Ledger ledger = NewLedger();
  ledger.Charge(State(10, Held({{2}})));
  EXPECT_EQ(DraftOf(ledger).observation.fingerprint, Fingerprint::Idle());
  EXPECT_EQ(Mass(DraftOf(ledger), "utilization"), 0);
  ledger.Charge(State(100, Held({{1, 95}, {2, 5}})));
  EXPECT_EQ(DraftOf(ledger).active_ns, 95 * kSecondNs);
  EXPECT_EQ(Mass(DraftOf(ledger), "utilization"), 0);
}

TEST_F(LedgerTest, APrivateProcessStaysSoIntoTheNextPeriodAndAfterItEnds) {
  Ledger ledger = NewLedger();
  Trace(ledger, 1, true);
  ledger.StartPeriod();
  Trace(ledger, 1, false);
  ledger.Charge(State(10, Held({{1}})));
  connected.clear();
  ledger.Charge(State(10, Held({}), 0));
  EXPECT_EQ(DraftOf(ledger).observation.fingerprint, Fingerprint());
  EXPECT_EQ(Mass(DraftOf(ledger), "time"), kMass);
}

TEST_F(LedgerTest, AProbeCannotClaimAGpuThatNvmlGivesToAnotherOrToNobody) {
  Ledger ledger = NewLedger();
  Trace(ledger, 1);
  ledger.Charge(State(10, Held({}), 0));
  EXPECT_EQ(DraftOf(ledger).active_ns, 0);
  ledger.Charge(State(10, Held({{2}})));
  EXPECT_EQ(DraftOf(ledger).identity.command, "job 2");
}

TEST_F(LedgerTest, WhereNvmlCannotNameProcessesTheProbesDo) {
  for (const auto& holders : {std::optional(Held({{4321}})), std::optional(Held({})), {}}) {
    Ledger ledger = NewLedger();
    Trace(ledger, 1);
    EXPECT_EQ(ledger.Charge(State(10, holders)), 1);
    Ledger without_probe = NewLedger();
    without_probe.Charge(State(10, holders));
    EXPECT_EQ(DraftOf(without_probe).observation.fingerprint, Fingerprint::Untraced());
  }
}

TEST_F(LedgerTest, WhereADeniedProcessCouldHideThereAreNoCounters) {
  policy = Policy({}, {"job 2"}, {});
  Ledger ledger = NewLedger();
  Trace(ledger, 1);
  EXPECT_EQ(ledger.Charge(State(10, std::nullopt)), std::nullopt);
  EXPECT_EQ(ledger.Charge(State(10, Held({{1}}))), 1);
}

}  // namespace
}  // namespace penrose::agent
