#pragma once

#include "capture/probe/buffer_pool.h"
#include "capture/probe/cupti.h"
#include "capture/probe/translator.h"

namespace penrose::probe {

// Opens and closes CUPTI's tracing windows. Only the probe's thread calls its methods, but for
// cupti(). It holds CUPTI's one subscription only during a window, so that the program's own
// profiler finds it free. After a fault it has left CUPTI, and must not be used again.
class Tracer {
 public:
  // CUPTI's buffer callbacks take no argument of ours, so there is one for the process.
  static Tracer& Instance();

  Cupti& cupti() { return cupti_; }
  RingWriter& ring() { return ring_; }

  // `flags` are an order's. These return false after a fault.
  bool Attach(uint32_t flags);
  bool Open(uint32_t flags, uint64_t window_ns);
  // Delivers what has finished so far. False if the window had better close now.
  bool Flush();
  // Waits up to `patience_ns` for running kernels.
  bool Close(uint64_t patience_ns);

  // With kPenroseDetach, Close() may leave the detaching to the program's next synchronisation.
  bool awaits_detaching() const { return detaching_ == Detaching::kAwaited; }
  // Returns whether CUPTI was detached.
  bool StopAwaitingDetaching();

  PenroseStatus Status(PenroseStatusType type) const;

 private:
  enum class Detaching : uint8_t { kNo, kAwaited, kUnderWay, kDone };

  static void OnBufferRequest(uint8_t** buffer, size_t* size, size_t* max_records);
  static void OnBufferCompletion(void*, uint32_t, uint8_t* buffer, size_t size, size_t valid_bytes);
  static void OnCallback(void*, uint32_t domain, uint32_t id, const void* data);

  bool SetFault(PenroseFault fault);
  bool Succeeds(cupti::Result result);
  bool Claim();
  void Release();
  void DumpDevices();
  bool StillGetsBuffers();
  bool HasSystemClock();
  void Disable();
  void Drain(uint64_t patience_ns);
  void JudgeWindow();
  bool AwaitDetaching();
  void DetachNow();

  Cupti cupti_;
  BufferPool pool_;
  RingWriter ring_;
  Translator translator_;

  bool is_loaded_ = false;
  bool is_registered_ = false;
  int detachments_missed_ = 0;
  void* subscriber_ = nullptr;
  size_t usual_pool_limit_ = 0;
  uint32_t window_flags_ = 0;
  uint64_t opened_ns_ = 0;
  uint64_t closed_ns_ = 0;
  cupti::Result failed_result_ = cupti::kSuccess;
  std::atomic<PenroseFault> fault_ = kPenroseNoFault;
  std::atomic<uint64_t> buffer_callbacks_ = 0;
  std::atomic<Detaching> detaching_ = Detaching::kNo;
};

}  // namespace penrose::probe
