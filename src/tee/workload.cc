#include "tee/workload.h"

#include <map>
#include <set>

#include "common/base/error.h"
#include "common/base/text.h"
#include "tee/issuing.h"
#include "trace/importers/reader.h"
#include "trace/kernels/kernel_class.h"
#include "trace/model/device_names.h"
#include "trace/model/name_table.h"

namespace penrose::tee {
namespace {

using trace::CopyKind;
using trace::Memory;

constexpr int64_t kMostBytes = int64_t{1} << 42;
constexpr int64_t kMostRanks = 1'000'000;

Work WorkOf(const trace::Copy& copy) {
  if (copy.kind == CopyKind::kMemset) return Work::kMemset;
  if (copy.is_migration) return Work::kMigration;
  const auto goes = [&](Memory from, Memory to) {
    return copy.source == from && copy.destination == to;
  };
  if (copy.kind == CopyKind::kHostToDevice || goes(Memory::kManaged, Memory::kDevice))
    return Work::kToDevice;
  if (copy.kind == CopyKind::kDeviceToHost || goes(Memory::kDevice, Memory::kManaged))
    return Work::kToHost;
  const bool is_peer = copy.kind == CopyKind::kOther && goes(Memory::kDevice, Memory::kDevice);
  return is_peer ? Work::kToPeer : Work::kLocalCopy;
}

int32_t BoundedRanks(int64_t ranks) { return static_cast<int32_t>(std::min(ranks, kMostRanks)); }

class WorkloadBuilder final : public trace::EventSink {
 public:
  void OnKernel(const trace::Kernel& kernel) override {
    described_ = nullptr;
    if (!kernel.start_ns || !kernel.duration_ns) return;
    const size_t id = names_.Intern(kernel.name);
    if (id == kinds_.size()) kinds_.push_back(KindOf(kernel.name));
    Operation& operation = Add(kinds_[id], kernel.location, *kernel.start_ns, *kernel.duration_ns);
    operation.correlation = kernel.correlation;
    described_ = &operation;
  }

  void OnCopy(const trace::Copy& copy) override {
    described_ = nullptr;
    Add({.bytes = std::clamp<int64_t>(copy.bytes.value_or(0), 0, kMostBytes),
         .correlation = copy.correlation,
         .work = WorkOf(copy),
         .is_managed = copy.source == Memory::kManaged || copy.destination == Memory::kManaged},
        copy.location, copy.start_ns, copy.duration_ns);
  }

  void OnHostSpan(const trace::HostSpan& span) override {
    described_ = nullptr;
    const HostCall call{.thread = {span.process, span.thread},
                        .start_ns = span.start_ns,
                        .end_ns = span.start_ns + span.duration_ns,
                        .correlation = span.correlation,
                        .blocks = IsBlockingCall(span.name)};
    if (span.kind != trace::HostSpan::Kind::kRange) {
      CountRecord();
      hosts_[span.rank].calls.push_back(call);
      if (Contains(span.name, "allocManaged") || Contains(span.name, "AllocManaged"))
        workload_.allocates_managed = true;
    } else if (span.name.starts_with("nccl:")) {
      CountRecord();
      auto& [end_ns, collective] = hosts_[span.rank].ranges[{call.thread, call.start_ns}];
      end_ns = call.end_ns;
      collective.pattern = PatternOf(span.name);
      described_ = &collective;
    } else if (span.name.starts_with("ProfilerStep#")) {
      steps_.emplace(span.name);
    }
  }

  void OnExchange(const trace::Exchange& exchange) override {
    if (described_ == nullptr || !exchange.bytes) return;
    described_->pattern = PatternOf(exchange.operation);
    described_->bytes = std::min(*exchange.bytes, kMostBytes);
    described_->ranks = BoundedRanks(exchange.ranks.value_or(0));
  }

  void OnDevice(int64_t device, std::string_view name) override { gpus_.Add(device, name); }
  void OnWorldSize(int64_t ranks) override { world_size_ = ranks; }
  void OnWindow(const trace::Window&) override { ++windows_; }
  void OnReading(const trace::Reading& reading) override {
    if (reading.is_confidential.value_or(false)) workload_.is_confidential = true;
  }
  bool wants_host() const override { return true; }
  bool wants_exchanges() const override { return true; }
  bool wants_resources() const override { return false; }

  Workload Finish() {
    if (devices_.empty())
      Fail("the trace has no timeline of GPU work; record one with Nsight Systems or PyTorch");
    if (last_ns_ - first_ns_ > kMostSpanNs)
      Fail("its work spans more than three years, so a timestamp is corrupt");
    workload_.gpu = gpus_.NameOf(devices_.begin()->first.second);
    workload_.steps = std::ssize(steps_);
    if (windows_ > 1) {
      workload_.warnings.emplace_back(
          "it was recorded in windows, and the pauses between them count as idle; record with "
          "`penrose run --full`");
    }
    for (auto& [rank, host] : hosts_) SortCalls(host.calls);
    for (auto& [key, device] : devices_) Complete(device.operations, hosts_[key.first]);
    return std::move(workload_);
  }

 private:
  struct Device {
    Timeline operations;
    // By process and the trace's own number.
    std::map<std::pair<int64_t, int64_t>, uint32_t> streams;
  };
  struct Host {
    std::vector<HostCall> calls;
    // Those around the launch of a collective, by thread and start: the end, and what it says.
    std::map<std::pair<HostThread, int64_t>, std::pair<int64_t, Operation>> ranges;
  };

  static Operation KindOf(std::string_view recorded) {
    const trace::KernelName name = trace::ParseKernelName(recorded);
    const bool is_collective = Classify(name) == trace::KernelClass::kCommunication;
    return {.name = std::hash<std::string>()(name.identity),
            .pattern = PatternOf(name.function),
            .work = is_collective ? Work::kCollective : Work::kKernel};
  }

  void CountRecord() {
    if (++records_ > kMostRecords)
      Fail("it has more than the limit of 20 million operations and calls; record fewer steps");
  }

  Operation& Add(Operation operation, const trace::Location& location, int64_t start_ns,
                 int64_t duration_ns) {
    CountRecord();
    Device& device = devices_[{location.rank, location.device}];
    const auto next = static_cast<uint32_t>(device.streams.size());
    operation.stream =
        device.streams.try_emplace({location.process, location.stream}, next).first->second;
    operation.start_ns = start_ns;
    operation.end_ns = start_ns + duration_ns;
    first_ns_ = std::min(first_ns_, start_ns);
    last_ns_ = std::max(last_ns_, operation.end_ns);
    return device.operations.emplace_back(operation);
  }

  static void TakeSizeFromRange(Operation& collective, const Host& host) {
    const HostCall* launch = FindLaunch(host.calls, collective);
    if (launch == nullptr) return;
    auto range = host.ranges.upper_bound({launch->thread, launch->start_ns});
    if (range == host.ranges.begin() || (--range)->first.first != launch->thread) return;
    const auto& [end_ns, described] = range->second;
    if (end_ns < launch->start_ns) return;
    collective.pattern = described.pattern;
    collective.bytes = described.bytes;
  }

  void Complete(Timeline& operations, const Host& host) {
    // The order of rows in the file must not matter.
    std::ranges::sort(operations, {}, [](const Operation& operation) {
      return std::tie(operation.start_ns, operation.end_ns, operation.correlation, operation.work,
                      operation.name, operation.bytes);
    });
    const int32_t ranks = BoundedRanks(std::max({world_size_, std::ssize(devices_), int64_t{2}}));
    for (Operation& operation : operations) {
      if (operation.work != Work::kCollective) continue;
      if (operation.bytes == 0) TakeSizeFromRange(operation, host);
      if (operation.ranks == 0) operation.ranks = ranks;
    }
    if (DescribeIssues(operations, host.calls)) workload_.has_host_calls = true;
    for (Operation& operation : operations) {
      Issue& issue = operation.issue;
      for (int64_t* time : {&operation.start_ns, &operation.end_ns, &issue.ready_ns,
                            &issue.released_ns, &issue.resumed_ns})
        *time = std::clamp(*time, first_ns_ - kMostSpanNs, last_ns_ + kMostSpanNs) - first_ns_;
    }
    workload_.devices.push_back(std::move(operations));
  }

  Workload workload_;
  trace::NameTable names_;
  // Indexed like `names_`.
  std::vector<Operation> kinds_;
  // By rank and device.
  std::map<std::pair<int64_t, int64_t>, Device> devices_;
  std::map<int64_t, Host> hosts_;
  // What an exchange that comes now is about.
  Operation* described_ = nullptr;
  trace::DeviceNames gpus_;
  std::set<std::string, std::less<>> steps_;
  int64_t world_size_ = 0;
  int64_t windows_ = 0;
  int64_t records_ = 0;
  int64_t first_ns_ = INT64_MAX;
  int64_t last_ns_ = INT64_MIN;
};

}  // namespace

Totals Workload::Sum() const {
  Totals totals;
  int64_t first_ns = INT64_MAX;
  int64_t last_ns = INT64_MIN;
  for (const Timeline& device : devices) {
    for (const Operation& operation : device) {
      first_ns = std::min(first_ns, operation.start_ns);
      last_ns = std::max(last_ns, operation.end_ns);
      if (operation.work == Work::kMemset) continue;
      int64_t& sum = operation.is_kernel() ? totals.kernel_ns : totals.copy_ns;
      if (__builtin_add_overflow(sum, operation.duration_ns(), &sum))
        Fail("{}: its durations add up to centuries, so they are corrupt", file);
      ++(operation.is_kernel() ? totals.kernels : totals.copies);
    }
  }
  totals.span_ns = last_ns - first_ns;
  return totals;
}

Workload ReadWorkload(const Path& path) {
  WorkloadBuilder builder;
  const trace::ReadOutcome outcome = trace::ReadTrace(path, builder);
  Workload workload = About(path.string(), [&] { return builder.Finish(); });
  workload.file = path;
  workload.is_partial = outcome.partial();
  std::ranges::move(outcome.Warnings(), std::back_inserter(workload.warnings));
  for (std::string& warning : workload.warnings) warning.insert(0, workload.file + ": ");
  return workload;
}

}  // namespace penrose::tee
