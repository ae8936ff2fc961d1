#include "trace/exporters/recording_writer.h"

#include <fmt/format.h>
#include <zlib.h>

#include <cmath>

#include "common/base/json.h"
#include "common/base/text.h"
#include "trace/model/recording_format.h"

namespace penrose::trace {
namespace {

constexpr size_t kSpillBytes = size_t{256} << 10;

// Indexed by CopyKind and by HostSpan::Kind.
constexpr std::array<std::string_view, 5> kCopyNames = {"Memcpy HtoD", "Memcpy DtoH", "Memcpy DtoD",
                                                        "Memcpy", "Memset"};
constexpr std::array<std::string_view, 3> kSpanCategories = {"cuda_runtime", "cuda_driver",
                                                             "user_annotation"};

std::string Quoted(std::string_view text) {
  const auto is_plain = [](char c) { return c >= ' ' && c < 0x7F && c != '"' && c != '\\'; };
  if (std::ranges::all_of(text, is_plain)) return fmt::format("\"{}\"", text);
  return Json(ToValidUtf8(text)).dump();
}

}  // namespace

Path RecordingWriter::DraftFor(const Path& path) {
  std::error_code ignored;
  const auto status = std::filesystem::symlink_status(path, ignored);
  return exists(status) && !is_regular_file(status) ? path : Path(path.string() + ".partial");
}

RecordingWriter::RecordingWriter(Path path, int64_t base_ns)
    : path_(std::move(path)),
      draft_(DraftFor(path_)),
      base_ns_(base_ns),
      file_(gzopen(draft_.c_str(), path_.extension() == ".gz" ? "wb1e" : "wbTe")),
      text_(fmt::format(R"({{"schemaVersion":1,"penroseRecording":{},"baseTimeNanoseconds":{},)"
                        R"("traceEvents":[)",
                        kRecordingVersion, base_ns)) {
  if (file_ == nullptr) Fail("cannot write {}: {}", path_.string(), LastSystemError());
}

RecordingWriter::~RecordingWriter() {
  if (file_ == nullptr) return;
  if (has_events_) Spill(0);
  gzclose(file_);
  std::error_code ignored;
  if (!has_events_ && draft_ != path_) remove(draft_, ignored);
}

void RecordingWriter::Spill(size_t least_bytes) {
  if (text_.size() < least_bytes) return;
  if (problem_.empty() && gzfwrite(text_.data(), 1, text_.size(), file_) != text_.size())
    problem_ = LastSystemError();
  text_.clear();
}

void RecordingWriter::AddMicroseconds(std::string_view key, int64_t nanoseconds) {
  fmt::format_to(std::back_inserter(text_), R"(,"{}":{}{}.{:03})", key, nanoseconds < 0 ? "-" : "",
                 std::abs(nanoseconds / 1000), std::abs(nanoseconds % 1000));
}

void RecordingWriter::AddArgument(std::string_view key, std::optional<int64_t> value) {
  if (value) fmt::format_to(std::back_inserter(text_), R"(,"{}":{})", key, *value);
}

void RecordingWriter::StartEvent(char phase, std::string_view category, std::string_view name,
                                 int64_t start_ns) {
  Spill(kSpillBytes);
  text_ += std::exchange(has_events_, true) ? ",\n" : "\n";
  fmt::format_to(std::back_inserter(text_), R"({{"ph":"{}","cat":"{}","name":{})", phase, category,
                 Quoted(name));
  AddMicroseconds("ts", start_ns - base_ns_);
}

void RecordingWriter::StartWork(std::string_view category, std::string_view name,
                                const Location& location, int64_t start_ns, int64_t duration_ns) {
  StartEvent('X', category, name, start_ns);
  AddMicroseconds("dur", duration_ns);
  fmt::format_to(std::back_inserter(text_),
                 R"(,"pid":{0},"tid":{1},"args":{{"device":{0},"stream":{1},"process":{2})",
                 location.device, location.stream, location.process);
}

void RecordingWriter::OnKernel(const Kernel& kernel) {
  StartWork("kernel", kernel.name, kernel.location, kernel.start_ns.value_or(base_ns_),
            kernel.duration_ns.value_or(0));
  AddArgument("correlation", kernel.correlation);
  AddArgument("graph id", kernel.graph);
  AddArgument("registers per thread", kernel.registers_per_thread);
  AddArgument("shared memory", kernel.shared_bytes);
  // Only the products of the dimensions are known.
  if (kernel.grid_blocks) text_ += fmt::format(R"(,"grid":[{}])", *kernel.grid_blocks);
  if (kernel.block_threads) text_ += fmt::format(R"(,"block":[{}])", *kernel.block_threads);
  text_ += "}}";
}

void RecordingWriter::OnCopy(const Copy& copy) {
  StartWork(copy.kind == CopyKind::kMemset ? "gpu_memset" : "gpu_memcpy",
            kCopyNames.at(static_cast<size_t>(copy.kind)), copy.location, copy.start_ns,
            copy.duration_ns);
  AddArgument("correlation", copy.correlation);
  AddArgument("bytes", copy.bytes);
  if (copy.source != Memory::kUnknown || copy.destination != Memory::kUnknown) {
    text_ += fmt::format(R"x(,"memcpy_details":"({} -> {})")x",
                         kMemoryNames.at(static_cast<size_t>(copy.source)),
                         kMemoryNames.at(static_cast<size_t>(copy.destination)));
  }
  text_ += "}}";
}

void RecordingWriter::OnDevice(int64_t device, std::string_view name) { devices_[device] = name; }

void RecordingWriter::OnHostSpan(const HostSpan& span) {
  StartEvent('X', kSpanCategories.at(static_cast<size_t>(span.kind)), span.name, span.start_ns);
  AddMicroseconds("dur", span.duration_ns);
  fmt::format_to(std::back_inserter(text_), R"(,"pid":{0},"tid":{1},"args":{{"process":{0})",
                 span.process, span.thread);
  AddArgument("correlation", span.correlation);
  text_ += "}}";
}

void RecordingWriter::OnWindow(const Window& window) {
  StartEvent('X', kWindowCategory, "Tracing window", window.start_ns);
  AddMicroseconds("dur", window.duration_ns);
  fmt::format_to(std::back_inserter(text_), R"(,"pid":{0},"tid":0,"args":{{"process":{0})",
                 window.process);
  AddArgument("duration_ns", window.duration_ns);
  AddArgument("stands_for_ns", window.stands_for_ns);
  text_ += "}}";
  // What a killed run leaves then ends with a whole window.
  Spill(0);
  gzflush(file_, Z_SYNC_FLUSH);
}

void RecordingWriter::OnReading(const Reading& reading) {
  StartEvent('C', kReadingCategory, "GPU", reading.start_ns);
  Json numbers = {{"duration_ns", reading.duration_ns}};
  VisitNumbers(reading, [&](std::string_view name, const std::optional<double>& value) {
    if (value) numbers[name] = *value;
  });
  if (reading.is_confidential) numbers["confidential_mode"] = *reading.is_confidential ? 1 : 0;
  text_ += fmt::format(R"(,"pid":{},"args":{}}})", reading.device, numbers.dump());
}

void RecordingWriter::Finish() {
  Json devices = Json::array();
  for (const auto& [id, name] : devices_) devices.push_back({{"id", id}, {"name", name}});
  text_ += fmt::format("\n],\"deviceProperties\":{}", Trim(ToText(devices, -1)));
  AddArgument("cuda_driver_version", driver_version_);
  text_ += "}\n";
  Spill(0);
  if (gzclose(std::exchange(file_, nullptr)) != Z_OK && problem_.empty())
    problem_ = LastSystemError();
  std::error_code error;
  if (problem_.empty() && draft_ != path_) rename(draft_, path_, error);
  if (error) problem_ = error.message();
  if (!problem_.empty()) Fail("cannot write all of {}: {}", draft_.string(), problem_);
}

}  // namespace penrose::trace
