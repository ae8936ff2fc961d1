#include "support/events.h"

namespace penrose::trace {
namespace {

using test::ReadEvents;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(NsysCsv, ReadsTheGpuTrace) {
  const ReadEvents read(
      "Start (ns),Duration (ns),GrdX,GrdY,GrdZ,BlkX,BlkY,BlkZ,Reg/Trd,StcSMem (MB),DymSMem "
      "(MB),Bytes (MB),Device,Strm,Name\n"
      "10,5,2,3,1,64,1,1,24,0.001,0.002,,NVIDIA L4 (1),7,\"f(int, \"\"x\"\")\"\n"
      "20,6,,,,,,,,,,1.500,NVIDIA L4 (1),7,[CUDA memcpy Unified Host-to-Device]\n"
      "30,7,,,,,,,,,,None,NVIDIA L4 (1),7,[CUDA memset]\n");
  EXPECT_EQ(read.outcome.format, "nsys-csv");
  ASSERT_THAT(read.lines, ElementsAre("f(int, \"x\") 10+5"));
  const Kernel& kernel = read.kernels[0];
  EXPECT_EQ(std::tie(kernel.grid_blocks, kernel.block_threads, kernel.registers_per_thread,
                     kernel.shared_bytes),
            std::tuple(6, 64, 24, 3000));
  EXPECT_EQ(kernel.location, (Location{.device = 1, .stream = 7}));
  EXPECT_EQ(read.devices.at(1), "NVIDIA L4");
  ASSERT_EQ(read.copies.size(), 2);
  EXPECT_EQ(std::tie(read.copies[0].kind, read.copies[0].bytes),
            std::tuple(CopyKind::kHostToDevice, 1'500'000));
  EXPECT_EQ(read.copies[1].bytes, std::nullopt);
}

TEST(CsvTable, TellsKindsOfMemoryAndMigrations) {
  for (const char* header : {"Start (ns),Duration (ns),GrdX,SrcMemKd,DstMemKd,Name\n",
                             "Start,Duration,Grid X,SrcMemType,DstMemType,Name\nns,ns,,,,\n"}) {
    const ReadEvents read(std::string(header) +
                          "1,1,,Managed,Device Static,[CUDA memcpy DtoD]\n"
                          "2,1,,Unknown,,[CUDA memcpy Unified Host-to-Device]\n");
    const auto kinds = [&](size_t i) {
      return std::tie(read.copies.at(i).source, read.copies.at(i).destination,
                      read.copies.at(i).is_migration);
    };
    EXPECT_EQ(kinds(0), std::tuple(Memory::kManaged, Memory::kDevice, false));
    EXPECT_EQ(kinds(1), std::tuple(Memory::kUnknown, Memory::kUnknown, true));
  }
}

TEST(NsysCsv, ReadsTheLaunchReport) {
  const ReadEvents read(
      "API Start (ns),Kernel Start (ms),Kernel Dur (us),DevId,GridXYZ,BlockXYZ,Kernel Name\n"
      "1,2.5,3,0,  32    2    1,   8    1    1,foo()\n");
  ASSERT_THAT(read.lines, ElementsAre("foo() 2500000+3000"));
  EXPECT_EQ(read.kernels[0].grid_blocks, 64);
}

TEST(CsvTable, AResavedTableGivesTheSameResult) {
  for (const char* content : {
           "Start (us),Duration (us),GrdX,Name\n1234.5,1.250,1,k",
           "\xEF\xBB\xBFTitle,,,\r\n,,,\r\nStart (us),Duration "
           "(us),GrdX,Name\r\n\r\n\"1,234.5\",1.250,1,k\r\n,,,\r\n",
           "sep=;\rStart (us);Duration (us);GrdX;Name\r1.234,5;1,250;1;k\r",
           "name\tgrdx\t DURATION (us) \tstart (us)\nk\t1\t1,25\t1\u202f234,5\n",
           "Start (ns);Duration (ns);GrdX;Name\n1.234.500;1.250;1;k\n",
           "Start (ns);Duration (ns);GrdX;Name\n1234500;1,250;1;k\n",
           "an \"open quote\nStart(sec), Duration(nsec), GrdX, Name\n==PROF== a, \"b\n1.2345E-3, "
           "1250, 1, \"k\"\ndone\n"
           "Start(sec), Duration(nsec), GrdX, Name\n",
       }) {
    const ReadEvents read(content);
    EXPECT_THAT(read.lines, ElementsAre("k 1234500+1250")) << content;
    EXPECT_THAT(read.outcome.Warnings(), ElementsAre()) << content;
  }
}

TEST(CsvTable, AmbiguityIsAnErrorAndNotAGuess) {
  EXPECT_ERROR(ReadEvents("Start (us);Duration (us);GrdX;Name\n1;2;1;k\n5;1,250;1;k\n"),
               "line 3: \"1,250\"");
  EXPECT_ERROR(ReadEvents("Start (us),Duration (ticks),GrdX,Name\n1,2,1,k\n"),
               "unknown unit \"ticks\"");
  EXPECT_ERROR(ReadEvents("Start,Duration (ns),GrdX,Name\n1,2,1,k\n"),
               "no column \"Start (unit)\"");
}

TEST(CsvTable, LossesAreCounted) {
  const std::string start = "Start (ns),Duration (ns),GrdX,Name\n1,2,1,k\n";
  EXPECT_EQ(ReadEvents(start + "1,2\n1,x,1,k\n1,-2,1,k\n1,2,1,\n").outcome.skipped_total(), 4);
  for (const char* end : {"17", "1,2,", "1,2,1,\"f(int,"}) {
    const ReadEvents read(start + end);
    EXPECT_EQ(read.lines.size(), 1);
    EXPECT_THAT(read.outcome.breaks, ElementsAre(HasSubstr("line 3"))) << end;
  }
}

TEST(CsvTable, AQuoteLeftOpenCostsOneRow) {
  for (const std::string_view name : {"k", "\"k\""}) {
    for (const int rows : {3, 300'000}) {
      std::string content = "Start (ns),Duration (ns),GrdX,Name\n1,2,1,\"open\n";
      for (int row = 0; row < rows; ++row) content.append("1,2,1,").append(name).append("\n");
      const ReadEvents read(content);
      EXPECT_EQ(std::ranges::count(read.lines, "k 1+2"), rows);
      EXPECT_THAT(read.outcome.Warnings(),
                  ElementsAre("skipped 1 record: a quote in the row is not closed"));
    }
  }
  EXPECT_ERROR(
      ReadEvents(
          "Start (ns),Duration (ns),GrdX,Name\n1,2,1,k\nStart (us),Duration (us),GrdX,Name\n"),
      "line 3: another table starts");
}

TEST(CsvTable, RowsMayStraddleTheReadersBlocks) {
  std::string content = "Start (ns),Duration (ns),GrdX,Name\r\n";
  for (int row = 0; row < 60000; ++row) content += "1,2,1,\"a\"\"\nb, c\"\r\n==\r\n";
  const ReadEvents read(content);
  EXPECT_EQ(std::ranges::count(read.lines, "a\"\nb, c 1+2"), 60000);
  EXPECT_THAT(read.outcome.Warnings(), ElementsAre());
}

TEST(Nvprof, AppliesEachRowOfUnits) {
  const std::string header =
      "==7== Profiling result:\nStart,Duration,Grid X,Grid Y,Grid Z,Static SMem,Dynamic "
      "SMem,Size,Device,Name\n";
  const ReadEvents read(header +
                        "s,ms,,,,KB,B,MB,,\n"
                        "1.5,0.002,4,2,1,2.250000,8,,\"GTX (1)\",\"f(int[2]) [1175]\"\n"
                        "2,1,,,,,,0.000001,\"GTX (1)\",[CUDA memcpy DtoH]\n"
                        "3,-,,,,,,,\"GTX (1)\",[Unified Memory CPU page faults]\n" +
                        header + "ms,us\n1,2,1,1,1,,,,0,g [x]\n");
  EXPECT_EQ(read.outcome.format, "nvprof-csv");
  ASSERT_THAT(read.lines, ElementsAre("f(int[2]) 1500000000+2000", "g [x] 1000000+2000"));
  EXPECT_EQ(std::tie(read.kernels[0].grid_blocks, read.kernels[0].shared_bytes),
            std::tuple(8, 2312));
  EXPECT_EQ(read.copies.at(0).bytes, 1);
  EXPECT_EQ(read.devices.at(1), "GTX");
  EXPECT_EQ(read.outcome.skipped_total(), 1);
}

TEST(Rocprof, ItsTablesAgree) {
  for (const char* content : {"Index,KernelName,gpu-id,grd,wgr,BeginNs,EndNs,L2CacheHit,FETCH_"
                              "SIZE\n0,k,2,1000,256,10,25,75,2\n",
                              "Kernel_Name,GPU_ID,Grid_Size,Workgroup_Size,TCC_HIT_sum,TCC_MISS_"
                              "sum,TCC_EA_RDREQ_sum,TCC_EA_RDREQ_32B_sum,"
                              "Start_Timestamp,End_Timestamp\nk,2,1024,256,3.0,1.0,40,16,10,25\n",
                              "Dispatch_Id,Agent_Id,Grid_Size,Kernel_Name,Workgroup_Size,Counter_"
                              "Name,Counter_Value,Start_Timestamp,End_Timestamp\n"
                              "1,Agent 2,1024,k,256,L2CacheHit,7.5e+01,10,25\n1,Agent "
                              "2,1024,k,256,FETCH_SIZE,2.0,10,25\n"}) {
    const ReadEvents read(content);
    EXPECT_EQ(read.outcome.format, "rocprof");
    ASSERT_THAT(read.lines, ElementsAre("k 10+15")) << content;
    const Kernel& kernel = read.kernels[0];
    EXPECT_EQ(
        std::tie(kernel.location.device, kernel.grid_blocks, kernel.counters[4], kernel.dram_bytes),
        std::tuple(2, 4, 75.0, 2048))
        << content;
  }
  EXPECT_ERROR(ReadEvents("KernelName,BeginNs,EndNs\nk,3.59998E+15,3.59998E+15\n"),
               "line 2: a spreadsheet has rounded");
}

void ExpectTheTwoLaunches(const ReadEvents& read) {
  EXPECT_EQ(read.outcome.format, "ncu-csv");
  ASSERT_THAT(read.lines, ElementsAre("a -1+1204500", "b -1+-1"));
  EXPECT_EQ(read.kernels[0].counters, (Counters{81.2, std::nullopt, 0.0}));
  EXPECT_EQ(read.kernels[0].grid_blocks, 1024);
  EXPECT_EQ(read.kernels[0].shared_bytes, 1516);
  EXPECT_EQ(read.kernels[1].counters, Counters());
  EXPECT_THAT(read.outcome.Warnings(), ElementsAre());
}

TEST(NcuCsv, ReadsTheLongFormInAnyOrder) {
  ExpectTheTwoLaunches(ReadEvents(R"csv(the program's output
"ID","Kernel Name","Metric Name","Metric Unit","Metric Value","Rule Name"
"0","a","Duration","usecond","1,204.50"
"1","b","DRAM Throughput","%","n/a"
"0","a","gpu__time_duration.sum","ms","1.2"
"0","a","DRAM Throughput (gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed)","%","81.20"
"0","a","sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed","%","0"
"0","a","Grid Size","","1,024"
"0","a","Static Shared Memory Per Block","byte/block","16"
"0","a","Dynamic Shared Memory Per Block","Kbyte/block","1.50"
"0","a","","","","SOLBottleneck"
)csv"));
}

TEST(NcuCsv, ReadsTheWideFormWithItsUnitsRow) {
  const ReadEvents read(
      "ID,Kernel Name,Grid "
      "Size,gpu__time_duration.sum,dram__throughput.avg.pct_of_peak_sustained_elapsed,"
      "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_active,launch__shared_mem_per_block_"
      "static,"
      "launch__shared_mem_per_block_dynamic,device__attribute_display_name\n"
      ",,,us,%,%,byte/block,Kbyte/block,\n"
      "0,a,\"(512, 2, 1)\",\"1,204.50\",81.20,0,16,1.50,NVIDIA A10\n"
      "1,b,,n/a,n/a,,,,\n");
  ExpectTheTwoLaunches(read);
  EXPECT_EQ(read.devices.at(0), "NVIDIA A10");
  EXPECT_ERROR(ReadEvents("ID,Kernel Name,gpu__time_duration.sum\n0,a,5\n"), "has no unit");
}

}  // namespace
}  // namespace penrose::trace
