// Every trace reader, with the analysis behind it.
#include <zlib.h>

#include <fstream>

#include "analyze/report/report.h"
#include "common/db/sqlite.h"
#include "fuzz/targets.h"
#include "trace/importers/reader.h"
#include "trace/model/summary.h"

namespace penrose::fuzz {
namespace {

constexpr std::string_view kKinetoExample =
    R"json({"deviceProperties": [{"id": 0, "name": "G"}], "distributedInfo": {"rank": 1}, "traceEvents": [
{"ph": "X", "cat": "user_annotation", "name": "ProfilerStep#1", "tid": 1, "ts": 0, "dur": 90},
{"ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", "tid": 1, "ts": 1, "dur": 2, "args": {"correlation": 4}},
{"ph": "X", "cat": "gpu_memcpy", "name": "Memcpy HtoD", "ts": 3, "dur": 2.5, "args": {"bytes": 64, "rank": 1}},
{"ph": "X", "cat": "kernel", "name": "_Z1fIiEvT_", "ts": 6, "dur": 2, "args": {"correlation": 4, "grid": [1, 2, 3], "a": N/A}},
{"ph": "X", "cat": "kernel", "name": "nccl "x"", "ts": 70, "dur": 1e1, "args": {"device": 0, "stream": 7}},
{"ph": "X", "cat": "cuda_profiler_range", "name": "k", "args": {"dram__bytes.sum": 5}},
{"ph": "X", "cat": "penrose_window", "ts": 0, "args": {"duration_ns": 9000}},
{"ph": "C", "name": "power", "args": {"w": 1.5}}]})json";

constexpr std::string_view kXlaExample = R"json([
{"ph": "M", "pid": 1, "name": "process_name", "args": {"name": "/device:GPU:0"}},
{"ph": "X", "pid": 1, "tid": 2, "ts": 1, "dur": 2, "name": "k", "args": {"kernel_details": "regs:3 grid:1,2,3 block:4,1,1"}},
{"ph": "M", "pid": 1, "tid": 2, "name": "thread_name", "args": {"name": "Stream #2"}},
{"ph": "X", "pid": 1, "tid": 2, "ts": 4, "dur": 2, "name": "MemcpyH2D", "args": {"memcpy_details": "size:4", "correlation_id": "1"}}])json";

constexpr auto kTableExamples = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"nsys_csv",
     "Start (us);Duration (ns);GrdX;GrdY;GrdZ;Bytes (MB);Device;Name\n1,5;2;1;1;1;;G "
     "(0);\"k\"\"\"\n"
     "9,25;1.000;;;;0,5;G (0);[CUDA memcpy Host-to-Device]\n"},
    {"nsys_launches",
     "API Start (ns),API Dur (ns),Kernel Start (ns),Kernel Dur (ns),GridXYZ,Kernel Name\n1,2,5,3, "
     "1 2 3,k\n"},
    {"ncu_long",
     "==PROF==\nID,Kernel Name,Metric Name,Metric Unit,Metric Value\n0,k,Duration,us,\"1,204.5\"\n"
     "0,k,dram__bytes.sum,Kbyte,2\n1,k,SM [%],%,70\n"},
    {"ncu_wide",
     "ID,Kernel Name,Grid Size,Duration,DRAM Throughput\n,,,ms,%\n0,k,\"(1, 2, 3)\",1.5,80\n"},
    {"nvprof",
     "Start,Duration,Grid X,Static SMem,Size,Name\ns,ms,,KB,MB,\n1.5,2,1,2.25,,k "
     "[3]\n2,1,,,1,[CUDA memcpy DtoH]\n"},
    {"rocprof",
     "KernelName,gpu-id,grd,wgr,DispatchNs,BeginNs,EndNs,TCC_HIT_sum,TCC_MISS_sum\nk,1,64,8,1,2,5,"
     "3.0,1.0\n"},
    {"rocprof_counters",
     "Dispatch_Id,Agent_Id,Kernel_Name,Counter_Name,Counter_Value,Start_Timestamp,End_Timestamp\n"
     "1,Agent 1,k,FETCH_SIZE,2e0,1,4\n1,Agent 1,k,VALUBusy,9,1,4\n"},
});

constexpr std::string_view kExportSql = R"sql(
  CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value); INSERT INTO StringIds VALUES (1, 'k'), (2, 'cudaLaunchKernel');
  CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, end, note, correlationId, demangledName);
  WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 50)
  INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL SELECT 9 * i, 9 * i + 5, zeroblob(600 * (i = 9)), i, 1 FROM n;
  CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, end, correlationId, nameId); INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (1, 2, 1, 2);
  CREATE TABLE NVTX_EVENTS (start, end, text); INSERT INTO NVTX_EVENTS VALUES (0, 99, 'step 1');
)sql";

Bytes ExampleExport() {
  const TemporaryFolder folder;
  {
    db::Sqlite database =
        db::Sqlite::Open(folder.path() / "db", {"example", 0, std::span(&kExportSql, 1)});
    for (const char* sql : {"PRAGMA journal_mode = DELETE", "PRAGMA page_size = 512", "VACUUM"})
      database.Execute(sql);
  }
  return ToBytes(AsBytes(ReadFile(folder.path() / "db")));
}

Bytes Gzipped(std::string_view text) {
  const TemporaryFolder folder;
  gzFile file = gzopen((folder.path() / "gz").c_str(), "wb");
  gzwrite(file, text.data(), static_cast<unsigned>(text.size()));
  gzclose(file);
  return ToBytes(AsBytes(ReadFile(folder.path() / "gz")));
}

// The promise: an analysis in small pieces and slices has the totals of one plain reading.
void ReadAnyTrace(ByteView content) {
  if (AsText(content).starts_with("NV")) Fail("it would go to NVIDIA's tools");
  static const TemporaryFolder folder;
  const Path copy = folder.path() / "trace";
  // A new file each time, since emptying one makes the file system write it out.
  std::filesystem::remove(copy);
  std::ofstream(copy, std::ios::binary) << AsText(content);

  trace::Summary summary;
  const bool is_partial = trace::ReadTrace(copy, summary).partial();
  analyze::LoneTeam team;
  const analyze::Options options{.scratch = folder.path(),
                                 .piece_size = {(std::ssize(content) / 3) + 1, 20},
                                 .run_records = 4,
                                 .slice_records = 1};
  const std::optional<analyze::Analysis> result = Analyze({copy}, options, team);
  if (!result) throw std::logic_error("a lone team has no result");
  const analyze::Report report = MakeReport(*result);
  // Around a damaged page, a piece may find rows that a reading from the start does not.
  const bool is_database = report.files.at(0).format == "nsys-sqlite";
  if (!is_database && (report.kernels != summary.kernels() || report.copies != summary.copies() ||
                       report.is_partial != is_partial || report.kernel_busy_ns > report.kernel_ns))
    throw std::logic_error("the pieces differ from the whole");
}

}  // namespace

void AddTraceReaders(std::vector<Decoder>& all) {
  all.push_back({"json", "kineto", ToBytes(AsBytes(kKinetoExample)), ReadAnyTrace});
  all.push_back({"json", "xla", ToBytes(AsBytes(kXlaExample)), ReadAnyTrace});
  all.push_back({"json", "gzip", Gzipped(kXlaExample), ReadAnyTrace});
  for (const auto& [name, example] : kTableExamples)
    all.push_back({"tables", name, ToBytes(AsBytes(example)), ReadAnyTrace});
  all.push_back({"database", "nsys_sqlite", ExampleExport(), ReadAnyTrace});
}

}  // namespace penrose::fuzz
