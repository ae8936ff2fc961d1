#include <cmath>

#include "analyze/made_trace_test.h"
#include "common/base/random.h"

namespace penrose::analyze {
namespace {

enum class Fault : uint8_t { kNone, kKernels, kTransfer, kOddTransfer, kStall };

// Jittered steps with a kernel of two usual durations and a long usual gap. Returns where the
// faulty one lies.
Extent AddSteps(MadeTrace& trace, int steps, Fault fault) {
  SeededRandom random(1);
  Extent planted;
  for (int step = 0; step < steps; ++step) {
    const Fault own = step == steps * 2 / 3 ? fault : Fault::kNone;
    const int64_t start = trace.now;
    const auto jittered = [&](int64_t time) {
      return time * static_cast<int64_t>(90 + (random.Draw64() % 21)) / 100;
    };
    const int64_t wait = jittered(own == Fault::kStall ? 30'000 : 3000);
    trace.Add("user_annotation", own == Fault::kStall ? "checkpoint" : "prepare",
              std::exchange(trace.now, start + wait), wait);
    trace.Upload(own == Fault::kOddTransfer ? 3'000'000 : 1'000'000,
                 jittered(own == Fault::kTransfer || own == Fault::kOddTransfer ? 9000 : 100));
    for (int layer = 0; layer < 8; ++layer) {
      const int64_t factor = own == Fault::kKernels ? 2 : 1;
      trace.Kernel("attention", factor * jittered(layer % 4 == 0 ? 2000 : 50));
      trace.Kernel("gemm", factor * jittered(300));
    }
    trace.Add("user_annotation", "ProfilerStep#1", start, trace.now - start + 1);
    // A GPU that is hardly used has longer gaps than any stall.
    if (step % 5 == 0) trace.Add("kernel", "heartbeat", start, 1, R"("device": 1)");
    if (own != Fault::kNone) planted = {1000 * start, 1000 * trace.now};
  }
  return planted;
}

TEST(Anomalies, APlantedFaultComesFirstWithItsCauseAndUsualDelaysAreNone) {
  const std::map<Fault, std::string> causes = {
      {Fault::kKernels, "slow kernels: "},
      {Fault::kTransfer, "slow memory transfer: a host-to-device copy of 1 MB"},
      {Fault::kOddTransfer, "slow memory transfer: a host-to-device copy of 3 MB"},
      {Fault::kStall, "while the host was in \"checkpoint\""}};
  for (const int steps : {6, 100}) {
    MadeTrace clean;
    AddSteps(clean, steps, Fault::kNone);
    EXPECT_TRUE(clean.Report().anomalies.empty()) << steps;
    for (const auto& [fault, cause] : causes) {
      MadeTrace trace;
      const Extent planted = AddSteps(trace, steps, fault);
      const std::vector<AnomalyRow> anomalies = trace.Report().anomalies;
      ASSERT_FALSE(anomalies.empty()) << steps << cause;
      EXPECT_THAT(anomalies.at(0).cause, testing::HasSubstr(cause)) << steps;
      EXPECT_GE(anomalies.at(0).start_ns, planted.first_ns - 1000);
      EXPECT_LE(anomalies.at(0).end_ns, planted.last_ns);
    }
  }
}

TEST(Anomalies, WhatRecursIsStillReported) {
  const auto report = [](int every, int64_t stall, int64_t upload) {
    MadeTrace trace;
    for (int i = 1; i <= 2000; ++i) {
      trace.Upload(1000, i % every == 0 ? upload : 100);
      if (i % every == 0) trace.now += stall;
      trace.Kernel("k", 1000);
    }
    return trace.Report();
  };
  EXPECT_EQ(report(300, 50'000, 100).anomalies.size(), 6);
  EXPECT_THAT(
      report(50, 0, 5100).Sentences(),
      testing::Contains(testing::HasSubstr("Slow memory transfers (host-to-device) cost 200 ms")));
}

TEST(Anomalies, TheStragglerIsTheRankThatOthersWaitFor) {
  const auto stragglers = [](int64_t extra) {
    MadeTrace trace;
    for (int rank = 0; rank < 4; ++rank) {
      trace.now = 0;
      for (int step = 0; step < 10; ++step) {
        const std::string where = fmt::format(R"("rank": {})", rank);
        trace.Kernel("gemm", rank == 2 ? 1000 + extra : 1000, where);
        trace.Kernel("ncclKernel_AllReduce", rank == 2 ? 100 : 100 + extra, where);
      }
    }
    return trace.Report().stragglers;
  };
  EXPECT_TRUE(stragglers(10).empty());
  const std::vector<StragglerRow> found = stragglers(300);
  ASSERT_EQ(found.size(), 1);
  EXPECT_EQ(found[0].rank, 2);
  EXPECT_EQ(found[0].delay_ns, 3'000'000);
}

TEST(Transfers, EffectSizesFindWhatWasPlanted) {
  SeededRandom random(1);
  MadeTrace trace;
  for (int i = 0; i < 200; ++i) {
    const auto noise = [&] { return static_cast<int64_t>(random.Draw64() % 100); };
    // Latency has nothing to do with size, and only the overlap slows a kernel.
    trace.Upload(1000 + (1000 * noise()), 100 + (10 * noise()));
    trace.Kernel("k", 1000 + noise());
    trace.Kernel("k", 1000 + noise());
    if (i % 4 != 0) continue;
    trace.Add("gpu_memcpy", "Memcpy DtoH", trace.now + 100, 500, "", 8);
    trace.Kernel("k", 1500 + noise());
  }
  const Report report = trace.Report(SmallShards());
  const TransferRow& uploads = report.transfers.at(0);
  EXPECT_EQ(uploads.waiting_kernels, 200);
  EXPECT_EQ(uploads.overlap_share, 0);
  EXPECT_GT(uploads.r_latency_wait, 0.99);
  EXPECT_NEAR(uploads.r_size_wait.value_or(NAN), 0, 0.2);
  EXPECT_NEAR(uploads.slowdown.cohens_d.value_or(NAN), 0, 0.3);
  EXPECT_EQ(report.transfers.at(1).overlap_share, 1);
  EXPECT_EQ(report.overlap.kernels, 50);
  EXPECT_NEAR(report.overlap.slowdown.factor.value_or(NAN), 1550.0 / 1050, 0.02);
  EXPECT_GT(report.overlap.slowdown.cohens_d, 5);
}

}  // namespace
}  // namespace penrose::analyze
