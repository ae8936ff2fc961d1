#include "capture/probe/tracer.h"

#include <algorithm>
#include <cerrno>

#include "capture/probe/environment.h"
#include "capture/probe/waiting.h"

namespace penrose::probe {
namespace {

using cupti::Api;

constexpr std::array kAllKinds = {
    cupti::kConcurrentKernel, cupti::kMemcpy, cupti::kPeerMemcpy, cupti::kMemset,
    cupti::kRuntime,          cupti::kDriver, cupti::kMarker};

// CUPTI's pool on the GPU would otherwise grow to 250 buffers of 3.2 MB.
constexpr size_t kDevicePoolLimit = 16;
// Before 13.3, tracing graphs is reported to use up one such buffer per 110,000 records.
constexpr uint64_t kMaxGraphKernels = 1'000'000;

// In a row. Many programs only ever wait for streams.
constexpr int kMostDetachmentsMissed = 3;

constexpr uint64_t kPlausibleLag = 3600 * kSecond;

std::span<const cupti::Kind> KindsFor(uint32_t flags) {
  return {kAllKinds.data(), (flags & kPenroseFull) != 0 ? kAllKinds.size() : 4};
}

PenroseFault HazardOf(uint32_t version, uint32_t flags) {
  if (version < cupti::kVersion12 || version >= cupti::kVersion14) return kPenroseUnknownVersion;
  // In 13.0 before its Update 1, closing a window can deadlock and flushing can crash.
  if (version == cupti::kVersion13) return kPenroseHazardousVersion;
  const bool suits_mps = version > cupti::kVersion13 && (flags & kPenroseAllHopper) != 0;
  return !suits_mps && MayRunUnderMps() ? kPenroseHazardUnderMps : kPenroseNoFault;
}

// CUPTI calls us on the program's threads too.
class KeepErrno {
 public:
  KeepErrno() = default;
  KeepErrno(const KeepErrno&) = delete;
  KeepErrno& operator=(const KeepErrno&) = delete;
  ~KeepErrno() { errno = saved_; }

 private:
  int saved_ = errno;
};

}  // namespace

Tracer& Tracer::Instance() {
  static constinit Tracer tracer;
  return tracer;
}

void Tracer::OnBufferRequest(uint8_t** buffer, size_t* size, size_t* max_records) {
  const KeepErrno keep;
  Tracer& self = Instance();
  ++self.buffer_callbacks_;
  // Declining crashes versions before 12.9.
  *buffer = self.pool_.Lend(self.cupti_.version() >= cupti::kVersion12_9);
  *size = *buffer != nullptr ? BufferPool::kBufferBytes : 0;
  *max_records = 0;
}

void Tracer::OnBufferCompletion(void*, uint32_t, uint8_t* buffer, size_t size, size_t valid_bytes) {
  const KeepErrno keep;
  Tracer& self = Instance();
  ++self.buffer_callbacks_;
  if (buffer == nullptr) return;
  if (size != BufferPool::kBufferBytes) {
    self.SetFault(kPenroseOtherProfiler);
    return;
  }
  if (self.cupti_.Enter()) {
    self.translator_.Translate(self.cupti_.api(), buffer, std::min(valid_bytes, size), self.ring_);
    self.cupti_.Leave();
  }
  self.pool_.TakeBack(buffer);
}

void Tracer::OnCallback(void*, uint32_t domain, uint32_t id, const void* data) {
  const KeepErrno keep;
  Tracer& self = Instance();
  if (domain == cupti::kStateDomain && id == cupti::kFatalErrorId) {
    // CUPTI now finalises itself, and any call would start it again.
    self.SetFault(kPenroseCuptiFatalError);
    self.cupti_.CloseGate();
  } else if (domain == cupti::kDriverDomain) {
    const auto& call = *static_cast<const cupti::CallbackData*>(data);
    if (call.site == cupti::kApiExit && call.result != nullptr && *call.result == 0)
      self.DetachNow();
  }
}

bool Tracer::SetFault(PenroseFault fault) {
  PenroseFault none = kPenroseNoFault;
  fault_.compare_exchange_strong(none, fault);
  return fault_ == kPenroseNoFault;
}

bool Tracer::Succeeds(cupti::Result result) {
  if (result == cupti::kSuccess) return true;
  if (fault_ == kPenroseNoFault) failed_result_ = result;
  if (result == cupti::kMultipleSubscribers) return SetFault(kPenroseOtherProfiler);
  return SetFault(result == cupti::kConfidentialComputing ? kPenroseConfidentialMode
                                                          : kPenroseCuptiError);
}

// PyTorch's profiler installs a clock of its own. CUPTI's is CLOCK_REALTIME, or under WSL
// CLOCK_MONOTONIC_RAW.
bool Tracer::HasSystemClock() {
  const std::array before = {Now(CLOCK_REALTIME), Now(CLOCK_MONOTONIC_RAW)};
  uint64_t time = 0;
  if (cupti_.Call(&Api::get_timestamp, &time) != cupti::kSuccess) return true;
  return (time + kSecond > before[0] && time < Now(CLOCK_REALTIME) + kSecond) ||
         (time + kSecond > before[1] && time < Now(CLOCK_MONOTONIC_RAW) + kSecond);
}

void Tracer::DumpDevices() {
  if (cupti_.Call(&Api::enable_and_dump, cupti::kDevice) == cupti::kSuccess)
    cupti_.Call(&Api::disable, cupti::kDevice);
}

// A profiler can take the buffer callbacks without subscribing, and CUPTI does not say so. A few
// harmless records show who has them.
bool Tracer::StillGetsBuffers() {
  const uint64_t before = buffer_callbacks_;
  DumpDevices();
  cupti_.Call(&Api::flush_all, 0U);
  return buffer_callbacks_ != before;
}

bool Tracer::Claim() {
  if (!Succeeds(cupti_.Call(&Api::subscribe, &subscriber_, &OnCallback, nullptr))) {
    subscriber_ = nullptr;
    return false;
  }
  // The oldest versions lack this callback.
  cupti_.Call(&Api::enable_callback, 1U, subscriber_, cupti::kStateDomain, cupti::kFatalErrorId);
  if (!HasSystemClock()) return SetFault(kPenroseOtherProfiler);
  if (is_registered_) {
    const bool was_heard = buffer_callbacks_ > 0;
    return SetFault(!was_heard || StillGetsBuffers() ? kPenroseNoFault : kPenroseOtherProfiler);
  }
  size_t size = sizeof usual_pool_limit_;
  size_t limit = kDevicePoolLimit;
  cupti_.Call(&Api::get_attribute, cupti::kPoolLimitAttribute, &size, &usual_pool_limit_);
  is_registered_ =
      Succeeds(cupti_.Call(&Api::set_attribute, cupti::kPoolLimitAttribute, &size, &limit)) &&
      Succeeds(cupti_.Call(&Api::register_callbacks, &OnBufferRequest, &OnBufferCompletion));
  return is_registered_;
}

void Tracer::Release() {
  if (fault_ == kPenroseOtherProfiler && usual_pool_limit_ != 0) {
    size_t size = sizeof usual_pool_limit_;
    cupti_.Call(&Api::set_attribute, cupti::kPoolLimitAttribute, &size, &usual_pool_limit_);
  }
  if (subscriber_ != nullptr) cupti_.Call(&Api::unsubscribe, subscriber_);
  subscriber_ = nullptr;
}

bool Tracer::Attach(uint32_t flags) {
  if (is_loaded_) return true;
  if (!cupti_.Load()) {
    const bool is_old = cupti_.version() != 0 && cupti_.version() < cupti::kVersion12;
    return SetFault(is_old ? kPenroseUnknownVersion : kPenroseNoCupti);
  }
  if (!SetFault(HazardOf(cupti_.version(), flags))) return false;
  if (!pool_.Allocate()) return SetFault(kPenroseNoMemory);
  is_loaded_ = Claim();
  Release();
  return is_loaded_;
}

bool Tracer::Open(uint32_t flags, uint64_t window_ns) {
  window_flags_ = flags;
  if (!Claim() || !Succeeds(cupti_.Call(&Api::get_timestamp, &opened_ns_))) {
    Release();
    return false;
  }
  translator_.StartWindow(std::max(opened_ns_, kPlausibleLag + 1) - kPlausibleLag,
                          opened_ns_ + window_ns + kPlausibleLag);
  pool_.ForgetRunningOut();
  for (const cupti::Kind kind : KindsFor(flags)) {
    if (Succeeds(cupti_.Call(&Api::enable, kind))) continue;
    Disable();
    Release();
    return false;
  }
  // Enabling can take long, and that time is no part of the window.
  cupti_.Call(&Api::get_timestamp, &opened_ns_);
  return true;
}

bool Tracer::Flush() {
  if (!HasSystemClock()) return false;
  if (!ring_.has_devices()) DumpDevices();
  Succeeds(cupti_.Call(&Api::flush_all, 0U));
  JudgeWindow();
  // Where requests cannot be declined, spare buffers would pile up.
  return fault_ == kPenroseNoFault &&
         (!pool_.has_run_out() || cupti_.version() >= cupti::kVersion12_9);
}

void Tracer::Disable() {
  for (const cupti::Kind kind : KindsFor(window_flags_)) Succeeds(cupti_.Call(&Api::disable, kind));
}

// An ordinary flush withholds buffers that hold unfinished work.
void Tracer::Drain(uint64_t patience_ns) {
  const auto is_drained = [&] {
    return !Succeeds(cupti_.Call(&Api::flush_all, 0U)) || pool_.lent() == 0;
  };
  if (!WaitUntil(patience_ns, is_drained)) {
    translator_.ExpectUnfinished();
    Succeeds(cupti_.Call(&Api::flush_all, cupti::kForcedFlush));
    // Someone else was handed them.
    if (!WaitUntil(patience_ns, is_drained)) SetFault(kPenroseOtherProfiler);
  }
  size_t dropped = 0;
  cupti_.Call(&Api::count_dropped, nullptr, 0U, &dropped);
  translator_.AddLoss(kPenroseDroppedByCupti, dropped);
}

void Tracer::JudgeWindow() {
  const uint64_t badly_timed = translator_.lost(kPenroseBadTime);
  if (badly_timed >= 10 && 10 * badly_timed > translator_.well_timed())
    SetFault(kPenroseBadTimestamps);
  if (cupti_.version() < cupti::kVersion13_3 && translator_.graph_kernels() >= kMaxGraphKernels)
    SetFault(kPenroseGraphLimit);
}

bool Tracer::Close(uint64_t patience_ns) {
  closed_ns_ = opened_ns_;
  if (HasSystemClock()) {
    cupti_.Call(&Api::get_timestamp, &closed_ns_);
  } else {
    SetFault(kPenroseOtherProfiler);
    // If the tracing is now theirs, stopping it would spoil their profile.
    if (!StillGetsBuffers()) {
      Release();
      return false;
    }
  }
  Disable();
  if (!ring_.has_devices()) DumpDevices();
  Drain(patience_ns);
  JudgeWindow();
  if (!AwaitDetaching()) Release();
  return fault_ == kPenroseNoFault;
}

// cuptiFinalize() waits for every context, and has crashed programs that use graphs (before 12.6)
// or several GPUs. It cannot stall a program that has just waited for its one context itself.
bool Tracer::AwaitDetaching() {
  const bool is_wanted = (window_flags_ & kPenroseDetach) != 0 && fault_ == kPenroseNoFault;
  if (!is_wanted || detachments_missed_ >= kMostDetachmentsMissed ||
      cupti_.version() < cupti::kVersion12_6 || translator_.devices_with_kernels() != 1)
    return false;
  for (const uint32_t id : cupti::kContextSynchronizeIds)
    cupti_.Call(&Api::enable_callback, 1U, subscriber_, cupti::kDriverDomain, id);
  detaching_ = Detaching::kAwaited;
  return true;
}

void Tracer::DetachNow() {
  Detaching awaited = Detaching::kAwaited;
  if (!detaching_.compare_exchange_strong(awaited, Detaching::kUnderWay)) return;
  const bool is_done = HasSystemClock() && cupti_.Call(&Api::finalize) == cupti::kSuccess;
  detaching_ = is_done ? Detaching::kDone : Detaching::kNo;
}

bool Tracer::StopAwaitingDetaching() {
  Detaching awaited = Detaching::kAwaited;
  if (detaching_.compare_exchange_strong(awaited, Detaching::kNo)) ++detachments_missed_;
  while (detaching_ == Detaching::kUnderWay) Sleep(kMillisecond);
  const bool is_detached = detaching_.exchange(Detaching::kNo) == Detaching::kDone;
  if (is_detached) {
    subscriber_ = nullptr;
    is_registered_ = false;
    detachments_missed_ = 0;
  }
  Release();
  return is_detached;
}

PenroseStatus Tracer::Status(PenroseStatusType type) const {
  PenroseStatus status{.type = type,
                       .fault = fault_,
                       .cupti_version = cupti_.version(),
                       .cupti_result = failed_result_,
                       .opened_ns = opened_ns_,
                       .closed_ns = closed_ns_};
  for (uint32_t loss = 0; loss < kPenroseLossCount; ++loss)
    status.lost[loss] = translator_.lost(static_cast<PenroseLoss>(loss));
  return status;
}

}  // namespace penrose::probe
