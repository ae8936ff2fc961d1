#include "analyze/made_trace_test.h"
#include "common/base/random.h"

namespace penrose::analyze {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Synthetic ranks, each with a file and a clock of its own. Times are true microseconds.
struct MadeJob {
  struct Rank {
    MadeTrace trace;
    int64_t clock_offset = 0;
    double drift = 0;
    int64_t records_from = 0;
    int64_t records_until = INT64_MAX;
  };

  explicit MadeJob(size_t size) : ranks(size) {}

  void Add(size_t rank, std::string_view name, int64_t start, int64_t end,
           std::string_view arguments = "") {
    Rank& own = ranks[rank];
    if (start < own.records_from || start >= own.records_until) return;
    const auto drifted = static_cast<int64_t>(own.drift * static_cast<double>(start));
    own.trace.Add("kernel", name, start + own.clock_offset + drifted, end - start, arguments);
  }

  // On every rank, from `start` until now.
  void MarkStep(int64_t number, int64_t start) {
    for (Rank& rank : ranks) {
      if (start >= rank.records_from && start < rank.records_until)
        rank.trace.Add("user_annotation", fmt::format("ProfilerStep#{}", number),
                       start + rank.clock_offset, now - start);
    }
  }

  // The members compute for their times, and then all-reduce.
  void Step(const std::map<size_t, int64_t>& compute, int64_t transfer,
            std::string_view arguments = "") {
    int64_t end = 0;
    for (const auto& [rank, time] : compute) end = std::max(end, now + time + transfer);
    for (const auto& [rank, time] : compute) {
      Add(rank, "gemm", now, now + time);
      Add(rank, "ncclKernel_AllReduce", now + time, end, arguments);
    }
    now = end + 1;
  }

  analyze::Report Report(const Selection& selection = {}) const {
    std::deque<test::TemporaryFile> files;
    std::vector<std::string> paths;
    for (const Rank& rank : ranks) {
      paths.push_back(files
                          .emplace_back(fmt::format(
                              R"({{"distributedInfo": {{"rank": {}}}, "traceEvents": {}}})",
                              paths.size(), rank.trace.ToText()))
                          .path());
    }
    return ReportOn(paths, {.scratch = "/tmp"}, selection);
  }

  std::vector<Rank> ranks;
  int64_t now = 0;
};

std::string AllReduceOf(int64_t floats, int ranks, std::string_view group = "0") {
  return fmt::format(
      R"("Collective name": "allreduce", "In msg nelems": {}, "dtype": "Float", "Group size": {}, "Process Group Name": "{}", "Process Group Ranks": "[]")",
      floats, ranks, group);
}

TEST(Collectives, HaveTheirTimeWithoutWaitingAndItsBusRate) {
  MadeJob job(4);
  job.Step({{0, 100}, {1, 700}, {2, 300}, {3, 200}}, 1000, AllReduceOf(1'000'000, 4));
  const std::vector<CollectiveRow> rows = job.Report().collectives;
  ASSERT_EQ(rows.size(), 1);
  EXPECT_EQ(rows[0].operation, "allreduce");
  EXPECT_EQ(rows[0].bytes, 4'000'000);
  EXPECT_EQ(rows[0].ranks, 4);
  EXPECT_EQ(rows[0].duration_ns, 1'000'000);
  EXPECT_EQ(rows[0].bus_bytes_per_s, 6e9);
  EXPECT_EQ(rows[0].skew_ns, 600'000);
  EXPECT_EQ(rows[0].last_rank, 1);
}

TEST(Collectives, TheLastRankIsFoundWhateverTheClocksAndTheRecordingsStarts) {
  for (uint64_t seed = 0; seed < 5; ++seed) {
    SeededRandom random(seed);
    const auto below = [&](int64_t limit) { return static_cast<int64_t>(random.Draw64() % limit); };
    MadeJob job(3);
    for (MadeJob::Rank& rank : job.ranks) {
      rank.clock_offset = below(10'000'000'000);
      rank.drift = static_cast<double>(below(30) - 15) * 1e-6;
    }
    job.ranks[1].records_from = 500'000;
    std::vector<std::optional<int64_t>> expected;
    for (int step = 0; step < 200; ++step) {
      const int64_t late = job.now < 600'000 ? 2 * below(2) : below(3);
      std::map<size_t, int64_t> compute = {{0, 50'000}, {1, 50'000}, {2, 50'000}};
      compute[late] += 100 + below(3000);
      job.Step(compute, 500);
      expected.emplace_back(late);
    }
    EXPECT_EQ(ColumnOf(job.Report().collectives, &CollectiveRow::last_rank), expected) << seed;
  }
}

TEST(Collectives, ASelectedPartKeepsTheClocksAndPairsOfTheWholeRun) {
  MadeJob job(2);
  job.ranks[1].clock_offset = 7'000'000;
  job.ranks[1].drift = 1e-4;
  for (int64_t step = 0; step < 30; ++step) {
    const int64_t start = job.now;
    job.Step({{0, 50'000}, {1, 50'100 + (step * step * 37 % 3000)}}, 500);
    job.MarkStep(step, start);
  }
  const Report whole = job.Report();
  const Report part = job.Report({.steps = StepRange{3, 3}});
  ASSERT_EQ(part.collectives.size(), 1);
  EXPECT_EQ(part.collectives[0].last_rank, 1);
  EXPECT_EQ(part.collectives[0].skew_ns, whole.collectives.at(3).skew_ns);
  EXPECT_EQ(part.arrivals.at(0).clock_offset_ns, whole.arrivals.at(0).clock_offset_ns);
}

int64_t CountMatched(const Report& report) {
  return std::ranges::count_if(report.collectives,
                               [](const CollectiveRow& row) { return row.last_rank.has_value(); });
}

TEST(Collectives, DriftIsNotMistakenForAShiftByWholeSteps) {
  for (const int64_t step_time : {100'000, 2'000'000}) {
    for (const double drift : {5e-6, 20e-6, -150e-6}) {
      for (const int64_t offset : {0, 3'000'000}) {
        SeededRandom random(1);
        MadeJob job(2);
        job.ranks[1] = {.clock_offset = offset, .drift = drift};
        for (int step = 0; step < 300; ++step) {
          job.Step({{0, 1000}, {1, 1500}}, 500);
          job.now += step_time + static_cast<int64_t>(random.Draw64() % 100);
        }
        const Report report = job.Report();
        EXPECT_THAT(ColumnOf(report.collectives, &CollectiveRow::last_rank),
                    testing::AllOf(testing::SizeIs(300), testing::Each(1)))
            << step_time << " " << drift << " " << offset;
      }
    }
  }
}

TEST(Collectives, RecordingsShareOnlyTheStepsThatBothHave) {
  const auto report = [](int first_step, int64_t offset) {
    SeededRandom random(1);
    MadeJob job(2);
    job.ranks[1] = {.clock_offset = offset, .records_from = INT64_MAX};
    for (int step = 0; step < first_step + 5; ++step) {
      const int64_t start = job.now;
      if (step == 5) job.ranks[0].records_until = start;
      if (step == first_step) job.ranks[1].records_from = start;
      for (int call = 0; call < 60; ++call)
        job.Step({{0, 1000}, {1, 1200 + static_cast<int64_t>(random.Draw64() % 50)}}, 500);
      job.MarkStep(step, start);
    }
    return job.Report();
  };
  for (const int64_t offset : {0, 3'000'000}) {
    EXPECT_EQ(CountMatched(report(3, offset)), 120);
    const Report apart = report(6, offset);
    EXPECT_EQ(CountMatched(apart), 0);
    EXPECT_THAT(apart.warnings, ElementsAre(HasSubstr("their clocks are not aligned")));
  }
}

TEST(Collectives, ClocksThatAreApartByOneCallDoNotPairNeighbours) {
  for (const bool has_steps : {true, false}) {
    for (const int64_t offset : {500, 715, 1000, -1000}) {
      SeededRandom random(1);
      MadeJob job(2);
      job.ranks[1].clock_offset = offset;
      for (int step = 0; step < 20; ++step) {
        const int64_t start = job.now;
        for (int call = 0; call < 10; ++call)
          job.Step({{0, 300}, {1, 500}}, 200 + static_cast<int64_t>(random.Draw64() % 30));
        job.now += 90'000;
        if (has_steps) job.MarkStep(step, start);
      }
      EXPECT_EQ(CountMatched(job.Report()), 200) << has_steps << " " << offset;
    }
  }
}

TEST(Collectives, SendsAndOtherGroupsFollowTheDriftToo) {
  MadeJob job(2);
  job.ranks[1] = {.clock_offset = 3'000'000, .drift = 50e-6};
  for (int step = 0; step < 100; ++step) {
    job.Step({{0, 1000}, {1, 1500}}, 500, AllReduceOf(10, 2, "a"));
    if (step < 30) job.Step({{0, 100}, {1, 120}}, 20, AllReduceOf(10, 2, "b"));
    job.Add(0, "ncclKernel_Send", job.now + 10, job.now + 50);
    job.Add(1, "ncclKernel_Recv", job.now, job.now + 50);
    job.now += 1'000'000;
  }
  EXPECT_EQ(CountMatched(job.Report()), 230);
}

TEST(Collectives, RanksMayCountTheirStepsFromDifferentStarts) {
  SeededRandom random(1);
  MadeJob job(2);
  job.ranks[1].clock_offset = 3'000'000;
  for (int64_t step = 0; step < 30; ++step) {
    const int64_t start = job.now;
    job.Step({{0, 5000}, {1, 6000 + static_cast<int64_t>(random.Draw64() % 200)}}, 500);
    for (const int64_t rank : {0, 1}) {
      job.ranks[rank].trace.Add("user_annotation",
                                fmt::format("ProfilerStep#{}", step + (4 * rank)),
                                start + job.ranks[rank].clock_offset, job.now - start);
    }
  }
  EXPECT_EQ(CountMatched(job.Report()), 30);
}

TEST(Collectives, GroupsWithoutNamesThatRunSideBySideAreNotJoined) {
  MadeJob job(4);
  for (int step = 0; step < 20; ++step) {
    const int64_t start = job.now;
    job.Step({{0, 1000}, {1, 1100}}, 200);
    job.now = start;
    job.Step({{2, 1000}, {3, 4000}}, 200);
    const int64_t middle = job.now;
    job.Step({{0, 100}, {2, 300}}, 500);
    job.now = middle;
    job.Step({{1, 100}, {3, 1500}}, 500);
  }
  const Report report = job.Report();
  EXPECT_EQ(report.collectives.size(), 80);
  EXPECT_EQ(CountMatched(report), 80);
  EXPECT_THAT(ColumnOf(report.arrivals, &ArrivalRow::clock_offset_ns), testing::Each(0));
  EXPECT_THAT(ColumnOf(report.stragglers, &StragglerRow::rank), ElementsAre(3));
}

TEST(Collectives, APipelinesBubblesAreNoAnomalies) {
  MadeJob job(2);
  for (int64_t batch = 0; batch < 40; ++batch) {
    const int64_t sent = job.now + (batch % 4 == 0 ? 5000 : 1000);
    job.Add(0, batch % 4 == 0 ? "first gemm" : "gemm", job.now, sent);
    job.Add(0, "ncclKernel_Send", sent, sent + 50);
    job.Add(1, "ncclKernel_Recv", job.now + 500, sent + 52);
    job.Add(1, "gemm", sent + 53, sent + 450);
    job.now = sent + 51;
  }
  const Report report = job.Report();
  EXPECT_EQ(CountMatched(report), 40);
  EXPECT_THAT(report.anomalies, testing::IsEmpty());
  EXPECT_THAT(report.stragglers, testing::IsEmpty());
  EXPECT_EQ(report.critical_path.value_or(PathSummary()).by_rank.at(0).rank, 0);
}

TEST(Collectives, OneRanksHiccupDoesNotHideAnotherThatIsAlwaysLate) {
  MadeJob job(3);
  for (int step = 0; step < 40; ++step)
    job.Step({{0, 1000}, {1, step == 9 ? 21'000 : 1000}, {2, 1400}}, 100);
  EXPECT_THAT(ColumnOf(job.Report().stragglers, &StragglerRow::rank), testing::Contains(2));
}

TEST(Collectives, ProcessGroupsKeepApartAndTieAllClocksTogether) {
  MadeJob job(4);
  for (size_t rank = 0; rank < 4; ++rank)
    job.ranks[rank].clock_offset = 1'000'000 * static_cast<int64_t>(rank);
  for (int64_t step = 0; step < 5; ++step) {
    const int64_t start = job.now;
    job.Step({{0, 900}, {1, 500}}, 100, AllReduceOf(10, 2, "a"));
    job.now = start;
    job.Step({{2, 500}, {3, 1000 + (70 * step * step)}}, 100, AllReduceOf(10, 2, "b"));
    job.Step({{1, 100}, {2, 300}}, 100, AllReduceOf(10, 2, "c"));
  }
  const Report report = job.Report();
  ASSERT_EQ(report.collectives.size(), 15);
  for (size_t i = 0; i < 15; ++i)
    EXPECT_EQ(report.collectives[i].last_rank, (std::array{0, 3, 2}.at(i % 3)));
  for (const ArrivalRow& row : report.arrivals)
    EXPECT_EQ(row.clock_offset_ns, -1'000'000'000 * row.rank);
}

TEST(Collectives, TheRootOfABroadcastMayBeDoneBeforeOthersArrive) {
  MadeJob job(2);
  for (int64_t step = 0; step < 3; ++step) {
    for (const int64_t at : {job.now, job.now + 100}) {
      job.Add(0, "ncclKernel_Broadcast", at, at + 10);
      job.Add(1, "ncclKernel_Broadcast", at + 1000, at + 1010);
    }
    job.now += 2000;
    job.Step({{0, 100}, {1, 200 + (300 * step)}}, 100);
  }
  EXPECT_THAT(ColumnOf(job.Report().collectives, &CollectiveRow::last_rank),
              testing::AllOf(testing::SizeIs(9), testing::Each(1)));
}

TEST(Collectives, OfUnrelatedRunsAreNotMatched) {
  SeededRandom random(1);
  MadeJob job(2);
  for (const size_t rank : {0, 1}) {
    job.now = 0;
    for (int step = 0; step < 30; ++step)
      job.Step({{rank, 10'000 + static_cast<int64_t>(random.Draw64() % 20'000)}}, 200);
  }
  const Report report = job.Report();
  EXPECT_THAT(ColumnOf(report.collectives, &CollectiveRow::last_rank),
              testing::AllOf(testing::SizeIs(60), testing::Each(std::nullopt)));
  EXPECT_THAT(report.arrivals, testing::IsEmpty());
}

TEST(Collectives, OnlyMessagesOfOneSizeAreCompared) {
  const auto anomalies = [](int64_t floats_of_slow) {
    MadeJob job(1);
    for (int step = 0; step < 30; ++step)
      job.Step({{0, 1000}}, step == 20 ? 9000 : 500,
               AllReduceOf(step == 20 ? floats_of_slow : 1000, 8));
    return job.Report().anomalies;
  };
  EXPECT_THAT(anomalies(18'000), testing::IsEmpty());
  EXPECT_THAT(
      ColumnOf(anomalies(1000), &AnomalyRow::cause),
      ElementsAre(HasSubstr("an allreduce of 4 kB on GPU 0 took 9 ms, against a usual 500 us")));
}

TEST(Collectives, OneWaitIsReportedOnceAndNamesTheLateRank) {
  MadeJob job(4);
  job.ranks[2].clock_offset = 7'000'000;
  for (int step = 0; step < 30; ++step) {
    const int64_t start = job.now;
    job.Step({{0, 1000}, {1, 1000}, {2, step == 20 ? 9000 : 1000}, {3, 1000}}, 500,
             AllReduceOf(1000, 4));
    job.MarkStep(step, start);
  }
  const std::vector<AnomalyRow> anomalies = job.Report().anomalies;
  ASSERT_EQ(anomalies.size(), 1);
  EXPECT_EQ(anomalies[0].rank, 2);
  EXPECT_THAT(anomalies[0].cause, testing::AllOf(HasSubstr("a slow kernel: gemm"),
                                                 HasSubstr("3 other GPUs waited up to 8 ms")));
}

TEST(Collectives, RanksThatTakeTurnsBeingLastAreNoStragglers) {
  MadeJob job(2);
  for (size_t step = 0; step < 10; ++step)
    job.Step({{step % 2, 1500}, {1 - (step % 2), 1000}}, 100);
  EXPECT_THAT(job.Report().stragglers, testing::IsEmpty());
}

TEST(Collectives, TheCriticalPathFollowsTheLastRank) {
  MadeJob job(3);
  job.ranks[1].clock_offset = 5'000'000;
  job.Step({{0, 100}, {1, 900}, {2, 100}}, 50);
  job.Step({{0, 100}, {1, 100}, {2, 2000}}, 50);
  job.Step({{0, 400}, {1, 100}, {2, 100}}, 50);
  const PathSummary path = job.Report().critical_path.value_or(PathSummary());
  EXPECT_THAT(ColumnOf(path.by_rank, &PathRow::rank), ElementsAre(2, 1, 0));
  EXPECT_THAT(ColumnOf(path.by_cause, &PathRow::time_ns), ElementsAre(3'300'000, 150'000, 2000));
}

}  // namespace
}  // namespace penrose::analyze
