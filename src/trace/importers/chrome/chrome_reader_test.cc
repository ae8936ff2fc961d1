#include <rapidcheck.h>

#include "common/base/json.h"
#include "support/events.h"

namespace penrose::trace {
namespace {

using test::ReadEvents;
using testing::ElementsAre;
using testing::HasSubstr;

std::string Launch(std::string_view name, std::string_view args = "") {
  return fmt::format(
      R"({{"ph": "X", "cat": "kernel", "name": "{}", "ts": 1, "dur": 2, "args": {{{}}}}})", name,
      args);
}

std::string Between(std::string_view middle, std::string_view separator = ",\n") {
  return fmt::format("{{\"traceEvents\": [{0}{1}{2}{1}{3}]}}", Launch("first"), separator, middle,
                     Launch("last"));
}

TEST(ChromeReader, TellsKindsOfMemoryAndTheSizesOfCollectives) {
  const ReadEvents read(
      Between(fmt::format(
          "{},{},{},{},{}",
          R"x({"ph": "X", "cat": "gpu_memcpy", "name": "Memcpy DtoH (Device -> Pinned)", "ts": 1, "dur": 2})x",
          Launch(
              "ncclDevKernel",
              R"("Collective name": "allgather", "In msg nelems": 5, "Out msg nelems": 20.0, "dtype": "BFloat16", "Group size": 4)"),
          Launch("ncclDevKernel", R"("In msg nelems": -1, "dtype": [], "Input Dims": 3)"),
          Launch("gemm", R"("In msg nelems": 5, "dtype": "Float")"),
          R"({"ph": "X", "cat": "user_annotation", "name": "nccl:all_reduce", "ts": 1, "dur": 2, "args": {"Input Dims": [[3, 5]], "Input type": ["long"]}})")),
      true);
  EXPECT_EQ(std::tie(read.copies.at(0).source, read.copies.at(0).destination),
            std::tuple(Memory::kDevice, Memory::kPinned));
  EXPECT_THAT(read.exchanges, ElementsAre("allgather of 40 among 4", "ncclDevKernel of -1 among -1",
                                          "nccl:all_reduce of 120 among -1"));
}

TEST(Kineto, ReadsKernelsCopiesAndDevices) {
  const ReadEvents read(R"json({"traceEvents": [
    {"name": "k\u00e9", "args": {"device": 2, "stream": 7, "rank": 1, "grid": [4, 3, 2], "block": [32, 2, 1],
      "registers per thread": 40, "shared memory": 512, "nested": {"ts": 9}}, "dur": 0.003,
     "ts": 1700000000000000.701, "cat": "kernel", "ph": "X"},
    {"ph": "X", "cat": "Kernel", "name": "old", "pid": "3", "tid": "stream 9", "ts": "5", "dur": 0},
    {"ph": "X", "cat": "gpu_memcpy", "name": "Memcpy DtoH (Device -> Pinned)", "ts": 1, "dur": 2, "args": {"bytes": 64}},
    {"ph": "X", "cat": "gpu_memset", "name": "Memset (Device)", "ts": 1, "dur": 2},
    {"ph": "X", "cat": "cpu_op", "name": "kernel", "ts": 1, "dur": 2},
    {"ph": "f", "cat": "kernel", "name": "flow", "ts": 1}, {}, null],
    "deviceProperties": [{"name": "NVIDIA H200", "id": "2.0"}]})json");
  ASSERT_THAT(read.lines, ElementsAre("k\u00e9 1700000000000000701+3", "old 5000+0"));
  const Kernel& kernel = read.kernels[0];
  EXPECT_EQ(kernel.location, (Location{.rank = 1, .device = 2, .stream = 7}));
  EXPECT_EQ(std::tie(kernel.grid_blocks, kernel.block_threads, kernel.registers_per_thread,
                     kernel.shared_bytes),
            std::tuple(24, 64, 40, 512));
  EXPECT_EQ(read.kernels[1].location, (Location{.device = 3, .stream = 9}));
  EXPECT_EQ(read.kernels[1].grid_blocks, std::nullopt);
  ASSERT_EQ(read.copies.size(), 2);
  EXPECT_EQ(std::tie(read.copies[0].kind, read.copies[0].bytes),
            std::tuple(CopyKind::kDeviceToHost, 64));
  EXPECT_EQ(read.copies[1].kind, CopyKind::kMemset);
  EXPECT_EQ(read.devices.at(2), "NVIDIA H200");
  EXPECT_THAT(read.outcome.Warnings(), ElementsAre());
}

TEST(Kineto, AnyNameInValidJsonComesThroughExactly) {
  EXPECT_TRUE(rc::check([] {
    const auto name =
        "k" + *rc::gen::container<std::string>(rc::gen::elementOf(std::string("\"\\{}[],: \nph1")));
    const Json event = {{"ph", "X"}, {"cat", "kernel"}, {"name", name},
                        {"ts", 1},   {"dur", 2},        {"args", {{name, {name, 1}}}}};
    const ReadEvents read(Between(ToText(event, *rc::gen::element(-1, 2))));
    RC_ASSERT(read.lines.size() == 3U && read.lines[1] == name + " 1000+2000");
  }));
}

TEST(Kineto, CarelessJsonIsMended) {
  const std::map<std::string, std::string> names = {
      {Launch(R"(a "b" c)"), R"(a "b" c)"},
      {Launch(R"({"x": "y"}(1): f)"), R"({"x": "y"}(1): f)"},
      {Launch(R"(C:\work\users \ud800)"), R"(C:\work\users \ud800)"},
      {Launch(std::string("a\0b", 3)), std::string("a\0b", 3)},
      {Launch("a\x01\xFF"), "a\x01\uFFFD"},
      {Launch("k", R"("a": 7,75, "b": N/A, "c": -inf, "stream": 3,)"), "k"}};
  for (const auto& [event, name] : names) {
    const ReadEvents read(Between(event));
    EXPECT_THAT(read.lines, ElementsAre("first 1000+2000", name + " 1000+2000", "last 1000+2000"));
    EXPECT_EQ(read.outcome.skipped_total(), 0) << event;
  }
}

TEST(Kineto, AHopelessEventIsCountedAndItsNeighboursKept) {
  for (const char* separator : {",\n", ","}) {
    for (const char* event :
         {R"({"ph": "X", "name": "C:\dir\", "ts": 1})", R"({"ph": "X", "name": "open})",
          R"({"ph" "X", "args": {"name": "inner"}})", "garbage",
          R"({"ph": "X", "cat": "kernel", "name": "k", "ts": null, "dur": 1})",
          R"({"ph": "X", "cat": "kernel", "name": "k", "ts": 1, "dur": -1})",
          R"({"ph": "X", "cat": "kernel", "name": "k", "ts": 9e15, "dur": 1})"}) {
      const ReadEvents read(Between(event, separator));
      EXPECT_THAT(read.lines, ElementsAre("first 1000+2000", "last 1000+2000")) << event;
      EXPECT_EQ(read.outcome.skipped_total(), 1) << event;
      EXPECT_FALSE(read.outcome.partial()) << event;
    }
  }
}

TEST(Kineto, AFileCutAnywhereKeepsItsWholeEventsAndIsPartial) {
  const std::string whole = Between(Launch("middle"));
  for (size_t size = whole.find('[') + 1; size < whole.size(); ++size) {
    const std::string cut = whole.substr(0, size);
    size_t complete = 0;
    for (size_t at = cut.find("}}"); at != std::string::npos; at = cut.find("}}", at + 2))
      ++complete;
    const ReadEvents read(cut);
    EXPECT_EQ(read.lines.size(), complete) << cut;
    EXPECT_THAT(read.outcome.breaks, ElementsAre(HasSubstr("breaks off at byte"))) << cut;
  }
}

TEST(Kineto, ATraceThatStartsAgainKeepsBothParts) {
  const std::string whole = Between(Launch("middle"));
  for (const char* end : {R"("name": "mid)", R"(middle", "ts": )"}) {
    const ReadEvents read(whole.substr(0, whole.find(end) + std::strlen(end)) + whole);
    EXPECT_EQ(read.lines.size(), 4) << end;
    EXPECT_THAT(read.outcome.breaks, ElementsAre(HasSubstr("starts again"))) << end;
  }
}

TEST(Kineto, EventsMayStraddleTheReadersBlocks) {
  const std::string event = Launch(R"(a "quoted" name)", R"("a": 1,5)");
  for (size_t shift = 0; shift < event.size() + 8; ++shift) {
    const ReadEvents read("[" + Launch("first") + "," + std::string((256 << 10) - 80 - shift, ' ') +
                          event + ", null]");
    EXPECT_THAT(read.lines, ElementsAre("first 1000+2000", R"(a "quoted" name 1000+2000)"))
        << shift;
    EXPECT_EQ(read.outcome.skipped_total(), 0) << shift;
  }
}

TEST(Kineto, TwoStrayQuotesDoNotHideTheEventsBetweenThem) {
  const std::string odd = Launch("odd", R"("a": ["x"y"])");
  const ReadEvents read(Between(odd + "," + Launch("between") + "," + odd, ","));
  EXPECT_THAT(read.lines, ElementsAre("first 1000+2000", "odd 1000+2000", "between 1000+2000",
                                      "odd 1000+2000", "last 1000+2000"));
}

TEST(Kineto, ReadsTheHostAndCounters) {
  const ReadEvents read(R"json({"traceEvents": [
    {"ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", "tid": 4, "ts": 1, "dur": 2, "args": {"correlation": 9}},
    {"ph": "X", "cat": "Operator", "name": "ProfilerStep#3", "tid": "4", "ts": 1, "dur": 5},
    {"ph": "X", "cat": "cpu_op", "name": "aten::add", "tid": 4, "ts": 1, "dur": 5},
    {"ph": "C", "name": "Power", "ts": 1, "args": {"watts": 71.5}},
    {"ph": "X", "cat": "cuda_profiler_range", "name": "k", "ts": 1, "dur": 5, "args": {"dram__bytes_read.sum": 8,
      "smsp__sass_thread_inst_executed_op_ffma_pred_on.sum": 10, "smsp__sass_thread_inst_executed_op_dadd_pred_on.sum": 1}}],
    "distributedInfo": {"pg_config": [{"rank": 1}], "rank": 3}})json",
                        /*with_host=*/true);
  EXPECT_THAT(read.host,
              ElementsAre("cudaLaunchKernel 1000+2000 on 4 #9", "ProfilerStep#3 1000+5000 on 4 #-1",
                          "Power: watts = 71.5", "k: 21 operations, 8 bytes", "rank 3"));
  EXPECT_THAT(read.lines, ElementsAre());
}

TEST(Xla, WorkIsOnAGpusStreamsWhereverTheirNamesStand) {
  const std::string names = R"json(
    {"ph": "M", "pid": 1, "name": "process_name", "args": {"name": "host /device:GPU:2 (pid 0)"}},
    {"ph": "M", "pid": 1, "tid": 13, "name": "thread_name", "args": {"name": "Stream #13(Compute)"}},
    {"ph": "M", "pid": 1, "tid": 14, "name": "thread_name", "args": {"name": "XLA Ops"}},
    {"ph": "M", "pid": 5, "name": "process_name", "args": {"name": "/host:CPU"}})json";
  const std::string spans = R"json(
    {"ph": "X", "pid": 1.0, "tid": 13.0, "ts": 1, "dur": 2, "name": "fusion", "args": {"kernel_details":
      "regs:32 static_shared:8 dynamic_shared:4 grid:4,2,1 block:128,1,1 occ_pct:100"}},
    {"ph": "X", "pid": 1, "tid": 14, "ts": 1, "dur": 2, "name": "fusion"},
    {"ph": "X", "pid": 1, "tid": 13, "ts": 4, "dur": 2, "name": "MemcpyD2H", "args": {"memcpy_details": "size:64 dest:0"}},
    {"ph": "X", "pid": 5, "tid": 13, "ts": 0, "dur": 1, "name": "fusion", "args": {"correlation_id": "3"}})json";
  for (const std::string& events :
       {fmt::format("[{},{}]", names, spans), fmt::format("[{},{}]", spans, names)}) {
    const ReadEvents read(events, /*with_host=*/true);
    EXPECT_EQ(read.outcome.format, "xla");
    ASSERT_THAT(read.lines, ElementsAre("fusion 1000+2000"));
    const Kernel& kernel = read.kernels[0];
    EXPECT_EQ(std::tie(kernel.location.device, kernel.grid, kernel.registers_per_thread,
                       kernel.shared_bytes),
              std::tuple(2, Axes{4, 2, 1}, 32, 12));
    EXPECT_EQ(std::tie(read.copies.at(0).kind, read.copies[0].bytes),
              std::tuple(CopyKind::kDeviceToHost, 64));
    EXPECT_THAT(read.host, ElementsAre("Launch 0+1000 on 13 #3"));
  }
}

TEST(Kineto, LimitsAreNamed) {
  EXPECT_ERROR(
      ReadEvents(Between(Launch("k", "\"a\": " + std::string(300, '[') + std::string(300, ']')))),
      "deeper than the limit of 256");
  EXPECT_ERROR(ReadEvents(Between(Launch("k", "\"a\": " + std::string(300, '[')))),
               "deeper than the limit of 256");
  EXPECT_ERROR(ReadEvents(Between(Launch(std::string(kMaxNameBytes + 1, 'k')))), "limit of 1 MiB");
  EXPECT_ERROR(ReadEvents("[{\"name\": \"" + std::string(65 << 20, 'k')), "limit of 64 MiB");
}

}  // namespace
}  // namespace penrose::trace
