#include "trace/reader.h"

#include "base/error.h"
#include "base/text.h"
#include "trace/json_splitter.h"
#include "trace/kineto_reader.h"
#include "trace/ncu_csv_reader.h"
#include "trace/nsys_csv_reader.h"
#include "trace/nsys_sqlite_reader.h"

namespace penrose::trace {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kKnownFormats =
    "Penrose reads PyTorch profiler JSON, Nsight Systems SQLite and CSV, and Nsight Compute CSV";

struct ForeignSignature {
  size_t offset;
  std::string_view magic;
  std::string_view advice;
};

constexpr auto kForeignSignatures = std::to_array<ForeignSignature>({
    {0, "NVIDIA Tegra Profiler Report",
     "it is an Nsight Systems report; convert it with `nsys export --type sqlite FILE`"},
    {0, "NVR\0"sv,
     "it is an Nsight Compute report; convert it with `ncu --import FILE --csv --page raw`"},
    {257, "ustar", "it is a tar archive; unpack it first"},
    {0, "PK\x03\x04", "it is a zip archive or a workbook; unpack it or save it as CSV"},
    {0, "\x28\xB5\x2F\xFD", "it is compressed with zstd; unpack it first"},
    {0, "\xFD\x37zXZ", "it is compressed with xz; unpack it first"},
    {0, "BZh9", "it is compressed with bzip2; unpack it first"},
    {0, "version https://git-lfs", "it is a Git LFS pointer; fetch the trace with `git lfs pull`"},
});

void RefuseForeignContent(std::string_view head) {
  for (const auto& [offset, magic, advice] : kForeignSignatures) {
    if (head.size() > offset && head.substr(offset).starts_with(magic)) Fail("{}", advice);
  }
  if (Contains(head.substr(0, 512), "\0"sv))
    Fail("it is a binary file of another kind; {}", kKnownFormats);
}

// Empty if the header is not that of a table which users may take for one of ours.
std::string_view ForeignTableAdvice(const CsvHeader& header) {
  if (header.Has("Grid X") && header.Has("Duration"))
    return "it is an nvprof table, which Penrose does not read";
  if (header.Has("BeginNs") || header.Has("Start_Timestamp")) {
    return "it is a rocprof table, which Penrose does not read";
  }
  if (header.FindWithUnit("Total Time") && header.FindWithUnit("Avg")) {
    return "it is a summary from Nsight Systems, without single launches; export them with "
           "`nsys stats --report cuda_gpu_trace --format csv FILE`";
  }
  if (header.Has("Kernel Name") && header.Has("Invocations")) {
    return "it is a summary from Nsight Compute, without single launches; export it without "
           "--print-summary";
  }
  return {};
}

std::string ReadTable(Input& input, Intake& intake) {
  std::string_view advice;
  std::optional<CsvTable> table = CsvTable::Find(input, [&](const CsvHeader& header) {
    if (advice.empty()) advice = ForeignTableAdvice(header);
    return IsNsysHeader(header) || IsNcuHeader(header);
  });
  if (!table) {
    if (!advice.empty()) Fail("{}", advice);
    Fail("it is not a GPU trace of a known kind; {}", kKnownFormats);
  }
  if (IsNsysHeader(table->header())) {
    ReadNsysCsv(*table, intake);
    return "nsys-csv";
  }
  ReadNcuCsv(*table, intake);
  return "ncu-csv";
}

// SQLite would only call it malformed. Its header has the page size at 16 and the pages at 28.
void RefuseCutDatabase(std::string_view head, uint64_t size) {
  ByteReader header(AsBytes(head), "the SQLite database");
  header.Take(16);
  const uint64_t page_bytes = header.Take<uint16_t>();
  header.Take(10);
  const uint64_t whole = page_bytes * header.Take<uint32_t>();
  if (size < whole)
    Fail("the SQLite database is cut short, at {} of {} bytes; export it again", size, whole);
}

// Returns the format's name.
std::string ReadContent(const Path& path, Input& input, Intake& intake) {
  const std::string_view head = input.window();
  if (Trim(head).empty() && input.at_end())
    Fail("{}", input.damage().value_or("the file is empty"));
  if (head.starts_with("SQLite format 3\0"sv)) {
    if (input.is_gzip()) Fail("it is a compressed SQLite database; unpack it first with gunzip");
    if (!is_regular_file(path)) Fail("an SQLite database cannot be read from a pipe");
    RefuseCutDatabase(head, file_size(path));
    ReadNsysSqlite(path, intake);
    return "nsys-sqlite";
  }
  RefuseForeignContent(head);
  if (!LooksLikeJson(head)) return ReadTable(input, intake);
  ReadKineto(input, intake);
  return "kineto";
}

}  // namespace

ReadOutcome ReadTrace(const Path& path, EventSink& sink) {
  return About(path.string(), [&] {
    std::error_code ignored;
    if (is_directory(path, ignored)) Fail("it is a folder, not a trace");
    Input input(path);
    Intake intake(sink);
    std::string format = ReadContent(path, input, intake);
    if (const auto& damage = input.damage(); damage && input.at_end()) intake.Break(*damage);
    return intake.Finish(std::move(format));
  });
}

}  // namespace penrose::trace
