#include "capture/live/decoder.h"

#include <cstring>

#include "common/base/error.h"
#include "common/base/text.h"

namespace penrose::live {
namespace {

using trace::CopyKind;
using trace::HostSpan;

constexpr size_t kMaxHalfRanges = 4096;
constexpr uint64_t kMaxNumber = uint64_t{1} << 62;

// Indexed from kPenroseCopyToDevice.
constexpr std::array kCopyKinds = {CopyKind::kHostToDevice, CopyKind::kDeviceToHost,
                                   CopyKind::kDeviceToDevice, CopyKind::kOther, CopyKind::kMemset};

int64_t Bounded(uint64_t number) { return static_cast<int64_t>(std::min(number, kMaxNumber)); }

std::optional<int64_t> UnlessZero(uint32_t id) {
  return id != 0 ? std::optional<int64_t>(id) : std::nullopt;
}

// CUPTI calls it cudaLaunchKernel_v7000.
std::string_view WithoutVersion(std::string_view call) {
  const size_t suffix = call.rfind("_v");
  return suffix != kNowhere && ParseInteger(call.substr(suffix + 2)) ? call.substr(0, suffix)
                                                                     : call;
}

}  // namespace

void Decoder::LearnDevices(const Ring& ring) {
  for (const PenroseDevice& device : ring.Devices()) {
    if (devices_.contains(device.id) || devices_.size() == kPenroseMaxDevices) continue;
    const std::optional<int64_t> gpu =
        gpus_->Find({FormatUuid(std::to_array(device.uuid)),
                     Printable({device.name, strnlen(device.name, sizeof device.name)})});
    devices_[device.id] = {gpu};
    if (gpu) intake_.AddDevice(*gpu, gpus_->gpus().at(*gpu).name);
  }
}

void Decoder::Drain(Ring& ring) {
  size_t available = ring.Available();
  LearnDevices(ring);
  if (available > 0) names_.resize(kPenroseNameSlots);
  while (available > 0) {
    PenroseRecord record{};
    if (available < sizeof record) Fail("the probe wrote part of a record");
    ring.Read(&record, sizeof record);
    available -= sizeof record;
    if (record.name_slot >= names_.size()) Fail("the probe wrote a name's number out of range");
    if (record.type == kPenroseName) {
      available -= ReadName(record, available, ring);
    } else {
      Deliver(record);
    }
  }
  ring.Release();
}

size_t Decoder::ReadName(const PenroseRecord& head, size_t available, Ring& ring) {
  const size_t padded = (head.amount + 7) / 8 * 8;
  if (head.amount > kPenroseMaxNameBytes || padded > available)
    Fail("the probe wrote a name that is too long");
  std::string& name = names_[head.name_slot];
  name.resize(padded);
  ring.Read(name.data(), padded);
  name.resize(head.amount);
  return padded;
}

// Stream numbers are unique only within a context, but a second context on a device is rare.
std::optional<trace::Location> Decoder::Locate(const PenroseRecord& record) {
  const auto found = devices_.find(record.device);
  if (found == devices_.end()) return std::nullopt;
  auto& [gpu, first_context] = found->second;
  if (!gpu) return std::nullopt;
  if (!first_context) first_context = record.context;
  const int64_t context = record.context == *first_context ? 0 : (record.context % 65536) + 1;
  return trace::Location{
      .device = *gpu, .process = process_, .stream = (context << 32) + record.stream};
}

void Decoder::Deliver(const PenroseRecord& record) {
  if (record.type < kPenroseKernel || record.type > kPenroseRangeEnd)
    Fail("the probe wrote a record of the unknown type {}", record.type);
  const int64_t start = Bounded(record.start_ns);
  const int64_t duration = Bounded(record.end_ns) - start;
  earliest_ns_ = std::min(earliest_ns_, start);
  latest_ns_ = std::max(latest_ns_, start + duration);
  if (record.type <= kPenroseMemset) {
    DeliverWork(record, start, duration);
  } else if (record.type >= kPenroseRangeStart) {
    DeliverRangeEnd(record);
  } else {
    const bool is_runtime = record.type == kPenroseRuntimeCall;
    intake_.Add(
        HostSpan{.kind = is_runtime ? HostSpan::Kind::kRuntimeCall : HostSpan::Kind::kDriverCall,
                 .name = WithoutVersion(names_[record.name_slot]),
                 .process = process_,
                 .thread = record.stream,
                 .start_ns = start,
                 .duration_ns = duration,
                 .correlation = UnlessZero(record.correlation)});
  }
}

void Decoder::DeliverWork(const PenroseRecord& record, int64_t start_ns, int64_t duration_ns) {
  const std::optional<trace::Location> location = Locate(record);
  if (!location) {
    intake_.Skip("its GPU is unknown");
  } else if (record.type == kPenroseKernel) {
    const bool is_taken = intake_.Add(trace::Kernel{.name = names_[record.name_slot],
                                                    .location = *location,
                                                    .start_ns = start_ns,
                                                    .duration_ns = duration_ns,
                                                    .grid_blocks = Bounded(record.amount),
                                                    .block_threads = record.block_threads,
                                                    .registers_per_thread = record.registers,
                                                    .shared_bytes = record.shared_bytes,
                                                    .correlation = UnlessZero(record.correlation),
                                                    .graph = UnlessZero(record.graph)});
    if (is_taken) ++kernels_;
  } else {
    intake_.Add(trace::Copy{.kind = kCopyKinds.at(record.type - kPenroseCopyToDevice),
                            .location = *location,
                            .start_ns = start_ns,
                            .duration_ns = duration_ns,
                            .bytes = Bounded(record.amount),
                            .correlation = UnlessZero(record.correlation),
                            .source = trace::MemoryFromCupti(record.registers),
                            .destination = trace::MemoryFromCupti(record.block_threads)});
  }
}

void Decoder::DeliverRangeEnd(const PenroseRecord& record) {
  const bool is_start = record.type == kPenroseRangeStart;
  OpenRange half{is_start ? Excerpt(names_[record.name_slot], 1024) : "", record};
  const auto found = half_ranges_.find(record.correlation);
  if (found == half_ranges_.end() && half_ranges_.size() < kMaxHalfRanges) {
    half_ranges_.emplace(record.correlation, std::move(half));
    return;
  }
  if (found == half_ranges_.end() || found->second.start.type == record.type) {
    intake_.Skip("too many NVTX ranges are open");
    return;
  }
  const OpenRange& first = is_start ? half : found->second;
  const OpenRange& last = is_start ? found->second : half;
  const int64_t start = Bounded(first.start.start_ns);
  intake_.Add(HostSpan{.kind = HostSpan::Kind::kRange,
                       .name = first.name,
                       .process = process_,
                       .thread = first.start.stream,
                       .start_ns = start,
                       .duration_ns = Bounded(last.start.start_ns) - start});
  half_ranges_.erase(found);
}

void Decoder::EndWindow(int64_t stands_for_ns, uint64_t opened_ns, uint64_t closed_ns) {
  const bool has_edges = opened_ns != 0 && closed_ns > opened_ns;
  const int64_t start = has_edges ? Bounded(opened_ns) : earliest_ns_;
  const int64_t end = has_edges ? Bounded(closed_ns) : latest_ns_;
  if (has_edges || earliest_ns_ != INT64_MAX) {
    // Whatever the probe claims, the sink must see the window end.
    const int64_t duration = std::clamp<int64_t>(end - start, 1, trace::kMaxDurationNs);
    intake_.Add(trace::Window{.process = process_,
                              .start_ns = std::min(start, trace::kMaxStartNs),
                              .duration_ns = duration,
                              .stands_for_ns = has_edges ? stands_for_ns : 0});
    ++windows_;
    traced_ns_ = Bounded(traced_ns_ + duration);
  }
  CountLoss("its NVTX range crosses the window's edge", half_ranges_.size());
  half_ranges_.clear();
  names_ = std::vector<std::string>();
  earliest_ns_ = INT64_MAX;
  latest_ns_ = 0;
}

void Decoder::CountLoss(const std::string& reason, uint64_t records) {
  if (records > 0) intake_.Skip(reason, Bounded(std::min<uint64_t>(records, UINT32_MAX)));
}

}  // namespace penrose::live
