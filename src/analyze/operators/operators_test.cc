#include "analyze/made_trace_test.h"
#include "analyze/report/comparison.h"

namespace penrose::analyze {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

Report ReportWithGpu(const MadeTrace& trace, std::string_view gpu) {
  const test::TemporaryFile file(
      fmt::format(R"({{"deviceProperties": [{{"id": 0, "name": "{}"}}], "traceEvents": {}}})", gpu,
                  trace.ToText()));
  return ReportOn({file.path()});
}

TEST(Operators, WorkGoesToTheInnermostOnTheCallingThread) {
  MadeTrace trace;
  trace.Operator("aten::linear", 0, 50);
  trace.Operator("aten::addmm", 10, 20);
  trace.Operator("on another thread", 12, 10, "[]", 8);
  trace.Launch(15, "sgemm", 1000, 100);
  trace.Add("gpu_memset", "Memset", 990, 7, trace.Call(12, "cudaMemsetAsync"));
  trace.Launch(40, "bias", 1100, 10);
  trace.Launch(60, "loose", 1110, 1);
  const std::vector<OperatorRow> rows = trace.Report().operators;
  EXPECT_THAT(ColumnOf(rows, &OperatorRow::name),
              ElementsAre("aten::addmm", "aten::linear", kNoOperator));
  EXPECT_THAT(ColumnOf(rows, &OperatorRow::kernel_ns), ElementsAre(100'000, 10'000, 1000));
  EXPECT_EQ(rows.at(0).copy_ns, 7000);
}

TEST(Operators, ACallCountsOnceWhereverSlicesCutItsKernels) {
  MadeTrace trace;
  for (int64_t call = 0; call < 400; ++call) {
    trace.Operator("aten::cudnn_convolution", 10 * call, 9);
    // The second stream runs far behind the first.
    for (int64_t i = 0; i < 4; ++i)
      trace.Launch((10 * call) + (2 * i), "k", 5000 + (i % 2 * 9000) + (40 * call) + (9 * i), 5,
                   7 + (i % 2));
  }
  const OperatorRow row = trace.Report(SmallShards(2)).operators.at(0);
  EXPECT_EQ(row.calls, 400);
  EXPECT_EQ(row.kernels, 1600);
}

TEST(Operators, EachGraphHasARow) {
  MadeTrace trace;
  trace.now = 10'000;
  for (int64_t launch = 0; launch < 300; ++launch) {
    const std::string id = trace.Call(10 * launch, "cudaGraphLaunch");
    for (const char* name : {"a", "b", launch % 3 == 0 ? "c" : "d"}) trace.Kernel(name, 10, id);
  }
  const std::vector<OperatorRow> rows = trace.Report(SmallShards()).operators;
  EXPECT_THAT(ColumnOf(rows, &OperatorRow::name),
              ElementsAre("(graph 1, of 3 kernels)", "(graph 2, of 3 kernels)", kNoOperator));
  EXPECT_THAT(ColumnOf(rows, &OperatorRow::calls), ElementsAre(200, 100, std::nullopt));
  EXPECT_THAT(ColumnOf(rows, &OperatorRow::kernel_ns), ElementsAre(6'000'000, 3'000'000, 0));
}

TEST(Operators, IdleTimeGoesToWhatTheHostWasIn) {
  MadeTrace trace;
  trace.Launch(0, "k", 10, 10);
  trace.Add("python_function", "nn.Module: Sequential_0", 15, 500);
  trace.Add("python_function", "nn.Module: Sequential_1", 100, 300);
  trace.Operator("aten::to", 120, 200);
  trace.Operator("aten::empty", 150, 30);
  trace.Launch(300, "k", 520, 10);
  const Report report = trace.Report();
  EXPECT_EQ(RowNamed(report.operators, "aten::to").idle_ns, 170'000);
  EXPECT_EQ(RowNamed(report.operators, "aten::empty").idle_ns, 30'000);
  EXPECT_EQ(RowNamed(report.operators, kNoOperator).idle_ns, 300'000);
  ASSERT_EQ(report.modules.size(), 1);
  EXPECT_EQ(report.modules[0].idle_ns, 495'000);
  EXPECT_EQ(report.modules[0].kernel_ns, 10'000);
}

TEST(Operators, ARangeHoldsTheBackwardPassThatItWaitsFor) {
  MadeTrace trace;
  trace.Launch(0, "forward", 10, 10);
  trace.Add("user_annotation", "backward", 20, 100);
  trace.Operator("autograd::engine::evaluate_function: MmBackward0", 30, 20, "[]", 8);
  trace.Add("cuda_runtime", "cudaLaunchKernel", 35, 2, R"("correlation": 5)", 8);
  trace.Add("kernel", "gradient", 50, 40, R"("correlation": 5)");
  EXPECT_EQ(RowNamed(trace.Report().ranges, "backward").kernel_ns, 40'000);
}

TEST(Operators, EmitNvtxsRangesAreOperators) {
  MadeTrace trace;
  trace.Add("user_annotation",
            "aten::mm, op_id = 7, sizes = [[2, 3], [3, 5]], input_op_ids = [(1,0)]", 0, 20);
  trace.Launch(5, "sgemm", 30, 10);
  const Report report = trace.Report();
  EXPECT_EQ(RowNamed(report.operator_shapes, "aten::mm").flops_per_call, 60);
  EXPECT_THAT(report.ranges, testing::IsEmpty());
}

// One kernel and grid, for 30 small products and 3 that are ten times as large.
MadeTrace TwoProducts(int64_t slow_call) {
  MadeTrace trace;
  trace.now = 1000;
  for (int64_t call = 0; call < 33; ++call) {
    const bool is_large = call >= 30;
    trace.Operator("aten::mm", 10 * call, 9,
                   fmt::format("[[{}, 1000], [1000, 1000]]", is_large ? 125'000 : 12'500));
    const int64_t usual = is_large ? 4000 : 400;
    trace.Kernel("hgemm", call == slow_call ? 5 * usual : usual,
                 trace.Call((10 * call) + 2) + R"(, "grid": [80, 1, 1])");
  }
  return trace;
}

TEST(Operators, OnlyCallsWithTheSameInputsAreCompared) {
  const Report sound = TwoProducts(-1).Report();
  EXPECT_THAT(sound.anomalies, testing::IsEmpty());
  EXPECT_THAT(sound.Sentences(), Not(testing::Contains(HasSubstr("varies"))));
  const Report faulty = TwoProducts(7).Report();
  EXPECT_THAT(ColumnOf(faulty.anomalies, &AnomalyRow::lost_ns),
              ElementsAre(testing::Gt(1'500'000)));
  EXPECT_THAT(faulty.Sentences(),
              testing::Contains(HasSubstr("30 launches for aten::mm of 12500x1000, 1000x1000")));
}

TEST(Operators, RatesAreSetAgainstThePeaksOfAKnownGpu) {
  const Report report = ReportWithGpu(TwoProducts(-1), "Tesla V100-SXM2-32GB");
  ASSERT_EQ(report.operator_shapes.size(), 2);
  for (const OperatorShapeRow& row : report.operator_shapes) {
    EXPECT_EQ(row.flops_per_s, 62.5e12);
    EXPECT_EQ(row.share_of_peak, 0.5);
    EXPECT_EQ(row.bound, Bound::kCompute);
  }
  EXPECT_THAT(report.Sentences(),
              testing::Contains(HasSubstr("to gain is in aten::mm (12 ms; it reaches 50.0%)")));
  const OperatorShapeRow unknown = ReportWithGpu(TwoProducts(-1), "New GPU").operator_shapes.at(0);
  EXPECT_EQ(unknown.flops_per_s, 62.5e12);
  EXPECT_EQ(unknown.share_of_peak, std::nullopt);
}

TEST(Operators, WorkThatMovesIntoAGraphIsNoGain) {
  MadeTrace eager;
  eager.Operator("aten::mm", 0, 9);
  eager.Launch(1, "hgemm", 100, 990);
  MadeTrace graphed;
  graphed.Operator("aten::empty", 0, 9);
  graphed.Add("kernel", "hgemm", 100, 990, graphed.Call(20, "cudaGraphLaunch"));
  EXPECT_THAT(Compare(eager.Report(), graphed.Report(), 0.05).findings,
              ElementsAre("B takes as long as A."));
}

TEST(Operators, TwoVendorsCompareAlthoughNoNameAgrees) {
  const auto run = [](std::string_view vendor, int64_t convolution, int64_t product) {
    MadeTrace trace;
    trace.Operator(fmt::format("aten::{}_convolution", vendor), 0, 9,
                   "[[1, 3, 8, 8], [4, 3, 1, 1]]");
    trace.Launch(1, fmt::format("{}_sgemm", vendor), 100, convolution);
    trace.Operator("aten::mul", 10, 9, "[[4], [4]]");
    trace.Launch(11, fmt::format("{}_multiply", vendor), 100 + convolution, product);
    const test::TemporaryFile saved(ToText(ReportTable().ToJson(trace.Report())));
    return ReadSavedReport(saved.path()).value_or(Report());
  };
  const Report before = run("cudnn", 1000, 900);
  EXPECT_EQ(before.classes.at(0).kernel_class, "gemm");
  EXPECT_EQ(before.operator_classes.at(0).kernel_class, "convolution");
  const Comparison comparison = Compare(before, run("miopen", 1200, 400), 0.05);
  EXPECT_THAT(ColumnOf(comparison.operators, &ChangeRow::change_ns),
              ElementsAre(200'000, -500'000));
  EXPECT_THAT(ColumnOf(comparison.operator_shapes, &ChangeRow::change_ns),
              ElementsAre(200'000, -500'000));
  EXPECT_THAT(
      comparison.findings,
      testing::Contains(
          "By operator, B lost 200 us, above all in convolution (aten::convolution 200 us); "
          "it won more, 500 us, above all in elementwise (aten::mul 500 us)."));
}

TEST(Memory, ThePeakIsDividedAmongTheOperatorsThatHoldIt) {
  MadeTrace trace;
  int64_t total = 1000;
  const auto allocate = [&](int64_t time, int64_t address, int64_t bytes, int type = 1) {
    trace.events.push_back(fmt::format(
        R"({{"ph": "i", "name": "[memory]", "tid": 7, "ts": {}, "args": {{"Device Type": {}, "Device Id": 0, "Addr": {}, "Bytes": {}, "Total Allocated": {}, "Total Reserved": 5000, "Ev Idx": {}}}}})",
        time, type, address, bytes, type == 1 ? total += bytes : 9999, trace.events.size()));
  };
  trace.Operator("aten::mm", 0, 9);
  trace.Operator("aten::empty", 1, 3);
  allocate(2, 1, 300);
  allocate(5, 2, 50);
  trace.Operator("aten::relu", 10, 9);
  allocate(12, 2, -50);
  allocate(12, 2, 200);
  allocate(13, 3, 9999, 0);
  allocate(30, 1, -300);
  std::ranges::reverse(trace.events);
  const MemorySummary memory = trace.Report().memory.value_or(MemorySummary());
  EXPECT_EQ(memory.peak_allocated_bytes, 1500);
  EXPECT_EQ(memory.peak_reserved_bytes, 5000);
  EXPECT_THAT(ColumnOf(memory.holders, &MemoryHolderRow::name),
              ElementsAre(kOlderMemory, "aten::mm", "aten::relu"));
  EXPECT_THAT(ColumnOf(memory.holders, &MemoryHolderRow::bytes), ElementsAre(1000, 300, 200));
  EXPECT_THAT(ColumnOf(memory.over_time, &MemoryLevelRow::allocated_bytes),
              ElementsAre(1300, 1350, 1500, 1200));
}

}  // namespace
}  // namespace penrose::analyze
