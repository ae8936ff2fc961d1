#pragma once

#include <functional>
#include <memory>

#include "capture/live/budget.h"
#include "capture/live/decoder.h"
#include "capture/live/listener.h"

namespace penrose::live {

// A process with a probe in it, and how tracing it goes. For the machine's owner only.
struct Process {
  // Its pid; or, if that is hidden from us, a negative number. Events carry it.
  int64_t id = 0;
  uid_t uid = 0;
  std::string command;
  // As SurroundingsOf(), with the working directory that the probe gives.
  std::string surroundings;
  uint64_t job = 0;
  int64_t rank = 0;
  bool is_private = false;

  // Why it is not traced, or no longer. Empty while it is, and if it ended so.
  std::string dormant;
  bool is_connected = true;
  bool has_greeted = false;
  // It went without closing its window, whose last records are lost and cannot be counted.
  bool ended_in_window = false;
  uint32_t cupti_version = 0;
  int64_t windows = 0;
  int64_t traced_ns = 0;
  int64_t kernels = 0;
  int64_t detachments = 0;
  // Records, by the reason for their loss.
  std::map<std::string, int64_t> lost;
};

// How to trace a process.
struct Plan {
  // Of PenroseOrderFlag.
  uint32_t flags = 0;
  size_t ring_bytes = size_t{2} << 20;
  // An opening window of this length, if any, and how long after CUDA's start it comes.
  int64_t first_window_ns = 0;
  int64_t first_delay_ns = 0;
  // If not 0, that window closes this long after its first kernel has arrived.
  int64_t first_work_ns = 0;
  // The windows after that, if any.
  std::optional<Sampling> sampling;
  // CUPTI is detached after a window if the next one's slot is at least this long.
  int64_t detach_slot_ns = 120 * kSecondNs;
};

// Returns the plan; or nothing, having said why in `process.dormant`.
using Admission = std::function<std::optional<Plan>(Process& process)>;

// The dialogue with one probe. Nothing here waits for it, and it is dropped if it misbehaves.
// Times are on the wall clock.
class Session {
 public:
  Session(Caller caller, int64_t id, GpuTable& gpus, trace::EventSink& sink);

  int descriptor() const { return socket_.get(); }
  const Process& process() const { return process_; }
  bool has_ring() const { return ring_ != nullptr; }

  // Takes the probe's packets, and gives the orders that are due. While `is_paused` it gives none,
  // and what an open window holds is discarded.
  void Advance(int64_t now_ns, bool is_paused, const Admission& admit);
  // When Advance() is next due if the probe says nothing.
  int64_t due_ns() const { return due_ns_; }
  // Takes what has arrived of an open window, and hangs up.
  void End(std::string reason = "");

 private:
  enum class State : uint8_t { kGreeting, kAdmitting, kAttaching, kWaiting, kInWindow, kFinished };

  bool ReceivePacket(int64_t now_ns);
  void OnHello(ByteView packet);
  void OnStatus(const PenroseStatus& status, int64_t now_ns);
  void Admit(int64_t now_ns, const Admission& admit);
  void ActOnTime(int64_t now_ns, bool is_paused);
  void TendWindow(int64_t now_ns, bool is_paused);
  void PlanNextWindow(int64_t now_ns);
  PenroseOrder OpenWindow(PenroseOrderType type, int64_t now_ns);
  void Send(const PenroseOrder& order, int descriptor = -1);
  void CopyTotals();

  Descriptor socket_;
  Process process_;
  Decoder decoder_;
  std::unique_ptr<Ring> ring_;
  State state_ = State::kGreeting;
  Plan plan_;
  std::optional<WindowSchedule> schedule_;
  int64_t due_ns_ = 0;
  // On the monotonic clock: when a probe that has not answered counts as stuck.
  int64_t deadline_ns_;
  // Of the window that is open or next.
  int64_t window_ns_ = 0;
  int64_t slot_ns_ = 0;
  bool was_told_to_wait_ = false;
  bool was_told_to_close_ = false;
  bool discards_window_ = false;
  std::optional<int64_t> first_kernel_ns_;
  bool may_detach_ = false;
};

std::string FormatCuptiVersion(uint32_t version);

}  // namespace penrose::live
