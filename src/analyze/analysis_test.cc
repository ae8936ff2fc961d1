#include <barrier>
#include <thread>

#include "analyze/made_trace_test.h"
#include "analyze/page/page.h"
#include "common/base/random.h"

namespace penrose::analyze {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Stands in for MPI, with a thread for each rank.
class ThreadTeam final : public Team {
 public:
  struct Post {
    explicit Post(size_t size) : sent(size), barrier(static_cast<ptrdiff_t>(size)) {}
    std::vector<std::vector<std::string>> sent;
    std::barrier<> barrier;
  };

  ThreadTeam(Post& post, size_t rank) : post_(&post), rank_(rank) {}
  size_t rank() const override { return rank_; }
  size_t size() const override { return post_->sent.size(); }
  std::vector<std::string> Exchange(std::vector<std::string> messages) override {
    post_->sent[rank_] = messages;
    post_->barrier.arrive_and_wait();
    for (size_t from = 0; from < size(); ++from) messages[from] = post_->sent[from][rank_];
    post_->barrier.arrive_and_wait();
    return messages;
  }

 private:
  Post* post_;
  size_t rank_;
};

// The report's JSON, and the page's data for its charts.
std::string PageFromRanks(const std::vector<std::string>& paths, const Options& options,
                          size_t ranks) {
  ThreadTeam::Post post(ranks);
  std::string page;
  std::vector<std::jthread> threads;
  for (size_t rank = 0; rank < ranks; ++rank) {
    threads.emplace_back([&, rank] {
      ThreadTeam team(post, rank);
      Analyze(paths, options, team, {}, [&](const Analysis& analysis, const LoadExcerpt& load) {
        const Report report = MakeReport(analysis);
        page = ReportToPage(report, analysis, load, paths) + ToText(ReportTable().ToJson(report));
      });
    });
  }
  threads.clear();
  return page.substr(page.find("<script id=\"data\""));
}

// Overlapping work on two GPUs, in no order, beside what each microsecond holds.
struct RandomTrace {
  static constexpr int64_t kLength = 30'000;
  enum Held : uint8_t { kIdle, kCopy, kCollective, kComputation };

  explicit RandomTrace(uint64_t seed) : random(seed) {
    for (int i = 0; i < 400; ++i) AddWork(i);
    for (int64_t start = 0; start < kLength; start += 3000) {
      if (start < 24'000)
        trace.Add("user_annotation", fmt::format("ProfilerStep#{}", start), start, 2900);
      trace.Add("user_annotation", "enumerate(DataLoader)", start + 100, 1000);
      trace.Add("user_annotation", "inside the loader", start + 200, 300);
    }
    for (size_t i = trace.events.size(); i > 1; --i)
      std::swap(trace.events[i - 1], trace.events[random.Draw64() % i]);
  }

  int64_t Below(int64_t limit) { return static_cast<int64_t>(random.Draw64() % limit); }

  void AddWork(int id) {
    const int64_t device = Below(2);
    const int64_t start = 10 * Below(2500);
    const int64_t duration = 1 + (Below(40) == 0 ? Below(4000) : Below(60));
    // A long kernel that overran its stream would be repaired.
    const int64_t stream = duration > 60 ? 3 + id : Below(3);
    const auto kind = static_cast<Held>(1 + Below(3));
    trace.Add(kind == kCopy ? "gpu_memcpy" : "kernel",
              std::array{"", "Memcpy HtoD", "ncclKernel_AllReduce", "sgemm"}.at(kind), start,
              duration,
              fmt::format(R"("device": {}, "stream": {}, "correlation": {}, "bytes": {})", device,
                          stream, id, 1 + Below(3)));
    const int64_t queued = Below(5000);
    trace.Add("cuda_runtime", "cudaLaunchKernel", start - queued - 3, 3,
              fmt::format(R"("correlation": {})", id));
    trace.Operator("aten::mm", start - queued - 3 - Below(20), 23 + Below(200),
                   fmt::format("[[{}, 8], [8, 8]]", 1 + Below(2)));
    if (id % 10 == 0) trace.Add("python_function", "nn.Module: Block_0", start - queued - 9, 700);
    trace.events.push_back(fmt::format(
        R"({{"ph": "i", "name": "[memory]", "tid": 7, "ts": {}, "args": {{"Device Id": 0, "Addr": {}, "Bytes": 8, "Total Allocated": {}, "Ev Idx": {}}}}})",
        start, id % 50, 1000 + Below(5000), id));
    if (kind != kCopy) queued_us += queued;
    for (int64_t at = start; at < start + duration; ++at)
      held.at(device)[at] = std::max(held.at(device)[at], kind);
    extents.at(device).Add(start, start + duration);
  }

  SeededRandom random;
  MadeTrace trace;
  std::array<std::vector<Held>, 2> held = {std::vector<Held>(kLength), std::vector<Held>(kLength)};
  std::array<Extent, 2> extents;
  int64_t queued_us = 0;
};

TEST(Analysis, TimesEqualACountOfEveryMicrosecond) {
  for (uint64_t seed = 0; seed < 3; ++seed) {
    const RandomTrace made(seed);
    const Report report = made.trace.Report({.scratch = "/tmp", .slice_records = 1});
    int64_t in_loader_ns = 0;
    for (size_t device = 0; device < 2; ++device) {
      std::array<int64_t, 4> ns{};
      for (int64_t at = made.extents.at(device).first_ns; at < made.extents.at(device).last_ns;
           ++at) {
        ns.at(made.held.at(device)[at]) += 1000;
        if (made.held.at(device)[at] == RandomTrace::kIdle && at % 3000 >= 100 && at % 3000 < 1100)
          in_loader_ns += 1000;
      }
      const TimeBreakdown time = report.devices.at(device).time.value_or(TimeBreakdown());
      EXPECT_THAT(ns, ElementsAre(time.idle_ns, time.exposed_copy_ns, time.exposed_communication_ns,
                                  time.compute_ns));
    }
    const auto loader = std::ranges::find_if(report.idle, &IdleRow::is_data_loader);
    ASSERT_NE(loader, report.idle.end());
    EXPECT_EQ(loader->idle_ns, in_loader_ns);
    const LaunchSummary launches = report.launches.value_or(LaunchSummary());
    EXPECT_EQ(launches.queuing.value_or(Durations()).total_ns, 1000 * made.queued_us);
    EXPECT_EQ(report.step_time.value_or(StepSummary()).count, 8);
  }
}

TEST(Analysis, ShardsSlicesThreadsAndRanksChangeNothing) {
  const test::TemporaryFile first(RandomTrace(4).trace.ToText());
  const test::TemporaryFile second(RandomTrace(5).trace.ToText());
  const std::vector<std::string> paths = {first.path(), second.path()};
  const std::string whole = PageFromRanks(paths, {.scratch = "/tmp"}, 1);
  EXPECT_THAT(whole, HasSubstr("slow_"));
  for (const auto& [threads, ranks] : {std::pair(1, 1), {3, 1}, {1, 2}, {2, 3}, {1, 5}})
    EXPECT_TRUE(PageFromRanks(paths, SmallShards(threads), ranks) == whole)
        << threads << " x " << ranks;
}

TEST(Analysis, AFileWhosePiecesDoNotFitIsReadWhole) {
  std::string table = "ID,Kernel Name,Metric Name,Metric Unit,Metric Value\n";
  for (const char* metric : {"Duration,ns,5", "DRAM Throughput,%,80"}) {
    for (int id = 0; id < 2000; ++id) table += fmt::format("{},k,{}\n", id, metric);
  }
  const test::TemporaryFile file(table);
  const Report report = ReportOn({file.path()}, SmallShards(2));
  EXPECT_EQ(report.kernels, 2000);
  EXPECT_EQ(report.kernel_ns, 10'000);
  EXPECT_EQ(report.kernel_busy_ns, std::nullopt);
  EXPECT_EQ(report.counters.at(0).bound, Bound::kMemory);
}

TEST(Analysis, OnlyLaunchesOfOneShapeAreCompared) {
  MadeTrace trace;
  for (int i = 0; i < 50; ++i) {
    trace.Kernel("k", 100, R"("grid": [8, 2, 1])");
    trace.Kernel("k", i == 7 ? 4000 : 400, R"("grid": [4, 4, 1])");
  }
  const std::vector<ShapeRow> shapes = trace.Report().shapes;
  ASSERT_EQ(shapes.size(), 2);
  EXPECT_EQ(shapes[0].grid, (trace::Axes{4, 4, 1}));
  EXPECT_EQ(shapes[0].outliers, 1);
  EXPECT_EQ(shapes[0].spread.value_or(Spread()).max_ns, 4'000'000);
  EXPECT_EQ(shapes[1].outliers, 0);
  EXPECT_EQ(shapes[1].spread.value_or(Spread()).cv, 0);
  EXPECT_EQ(shapes[1].spread.value_or(Spread()).p99_ns, 100'000);
}

TEST(Analysis, TheVerdictFollowsWhoWaitsForWhom) {
  // A kernel every 100 us, whose call returned `lead` us before it.
  const auto verdict = [](int64_t duration, int64_t lead) {
    MadeTrace trace;
    for (int64_t i = 0; i < 20; ++i) {
      const std::string id = fmt::format(R"("correlation": {})", i % 15);
      trace.Add("cuda_runtime", "cudaLaunchKernel", (100 * i) - lead - 5, 5, id);
      trace.Add("kernel", "k", 100 * i, duration, id);
    }
    const LaunchSummary launches = trace.Report().launches.value_or(LaunchSummary());
    EXPECT_EQ(launches.launch_and_queuing.value_or(Durations()).total_ns, 20'000 * (lead + 5));
    return launches.verdict;
  };
  EXPECT_EQ(verdict(10, 2), Verdict::kCpuBound);
  EXPECT_EQ(verdict(98, 500), Verdict::kGpuBound);
  EXPECT_EQ(verdict(10, 500), Verdict::kStalled);
}

TEST(Analysis, TimeBetweenTracingWindowsIsNotIdle) {
  MadeTrace trace;
  for (const int64_t start : {0, 1'000'000}) {
    trace.Add("penrose_window", "window", start, 100, R"("duration_ns": 100000)");
    trace.Add("kernel", "k", start + 10, 80);
  }
  const Report report = trace.Report();
  EXPECT_EQ(report.time.value_or(TotalTime()).idle_ns, 20'000);
  EXPECT_EQ(report.time.value_or(TotalTime()).untraced_ns, 999'900'000);
  EXPECT_EQ(report.anomalies.size(), 0);
}

TEST(Analysis, SharesFollowWhatEachWindowStandsFor) {
  MadeTrace trace;
  trace.Add("kernel", "softmax", 0, 100);
  trace.Add("penrose_window", "window", 0, 100,
            R"("duration_ns": 100000, "stands_for_ns": 100000)");
  // It was launched in the second window, and ran after that had closed.
  trace.Add("kernel", "sgemm", 5200, 50);
  trace.Add("penrose_window", "window", 5000, 100,
            R"("duration_ns": 100000, "stands_for_ns": 1800000)");
  const Report report = trace.Report(SmallShards());
  EXPECT_EQ(report.kernel_ns, 150'000);
  EXPECT_EQ(report.classes.at(0).kernel_class, "gemm");
  EXPECT_THAT(report.Sentences(), testing::Contains(HasSubstr("the time that it stands for")));
  for (const KernelTime& first : std::array<KernelTime, 3>{
           report.classes.at(0), report.by_kernel.at(0), report.shapes.at(0)}) {
    EXPECT_EQ(first.share, 0.9);
    EXPECT_EQ(first.kernel_ns, 50'000);
  }
}

TEST(Analysis, ALaunchIsFoundHoweverEarlyItWasAndWhicheverRankReadIt) {
  constexpr int64_t kCalls = 20'000;
  MadeTrace trace;
  for (int64_t id = 0; id < kCalls; ++id)
    trace.Add("cuda_runtime", "cudaLaunchKernel", id, 1, fmt::format(R"("correlation": {})", id));
  trace.Add("kernel", "k", kCalls, 1, R"("correlation": 0)");
  const test::TemporaryFile file(trace.ToText());
  Options options = SmallShards();
  options.run_records = 1000;
  EXPECT_EQ(ReportOn({file.path()}, options).launches.value_or(LaunchSummary()).matched_kernels, 1);
  EXPECT_TRUE(PageFromRanks({file.path()}, options, 3) == PageFromRanks({file.path()}, {}, 1));
}

TEST(Analysis, AFolderMayHoldOtherFilesAndNamesItsRanks) {
  const TemporaryFolder folder;
  for (const int rank : {3, 5}) {
    MadeTrace trace;
    trace.Kernel("k", rank);
    WriteFile(folder.path() / std::to_string(rank),
              fmt::format(R"({{"traceEvents": {}, "distributedInfo": {{"rank": {}}}}})",
                          trace.ToText(), rank));
  }
  WriteFile(folder.path() / "notes", "hello");
  const Report report = ReportOn({folder.path()});
  EXPECT_EQ(report.ranks.at(1).rank, 5);
  EXPECT_EQ(report.ranks.at(1).kernel_ns, 5000);
  EXPECT_EQ(report.kernel_busy_ns, 8000);
  EXPECT_THAT(report.warnings.at(0), HasSubstr("passed over 1 of the 3 files"));
  EXPECT_ERROR(ReportOn({folder.path() / "notes"}), "notes: it is not a GPU trace");
}

TEST(Analysis, AScratchFolderThatFailsIsNotBlamedOnTheTrace) {
  Options options = SmallShards();
  options.scratch = "/no/such/folder";
  EXPECT_THAT(
      [&] { RandomTrace(1).trace.Report(options); },
      testing::ThrowsMessage<std::system_error>(HasSubstr("scratch file in /no/such/folder")));
}

TEST(Analysis, TimesAtTheLimitsGiveAWarningOrAnError) {
  const auto report = [](int devices) {
    constexpr int64_t kFar = trace::kMaxStartNs / 1000;
    MadeTrace trace;
    for (const int64_t start : {-kFar, 1 - kFar, 2 - kFar, 3 - kFar, kFar - 1, kFar}) {
      trace.Add("user_annotation", "Optimizer.step", start, 0);
      trace.Add("cuda_runtime", "cudaLaunchKernel", -start, 1, R"("correlation": 1)");
      for (int device = 0; device < devices; ++device) {
        trace.Add("kernel", "k", start, start == kFar ? trace::kMaxDurationNs / 1000 : 1,
                  fmt::format(R"("device": {}, "correlation": 1)", device));
      }
    }
    return trace.Report();
  };
  EXPECT_THAT(report(1).warnings, testing::Contains(HasSubstr("a timestamp is probably corrupt")));
  EXPECT_ERROR(report(3), "more than 292 years");
}

}  // namespace
}  // namespace penrose::analyze
