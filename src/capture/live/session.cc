#include "capture/live/session.h"

#include <sys/socket.h>

#include <cstring>

#include "capture/live/procfs.h"
#include "common/base/error.h"

namespace penrose::live {
namespace {

constexpr int64_t kGreetingPatienceNs = 10 * kSecondNs;
constexpr int64_t kAnswerPatienceNs = 60 * kSecondNs;
constexpr int64_t kDrainIntervalNs = 10 * kMillisecondNs;

// Indexed by PenroseLoss.
constexpr std::array<const char*, kPenroseLossCount> kLossTexts = {
    "the shared memory was full", "CUPTI had no buffer for it", "CUPTI gave it a bad timestamp",
    "it had not finished when its window ended", "CUPTI gave it no name"};

template <typename Packet>
Packet Unpack(ByteView bytes) {
  RequireSize(bytes, sizeof(Packet), "the probe's packet");
  Packet packet{};
  std::memcpy(&packet, bytes.data(), sizeof packet);
  return packet;
}

}  // namespace

std::string FormatCuptiVersion(uint32_t version) {
  if (version < 130000) return fmt::format("API version {}", version);
  return fmt::format("{}.{}.{}", version / 10000, version / 100 % 100, version % 100);
}

Session::Session(Caller caller, int64_t id, GpuTable& gpus, trace::EventSink& sink)
    : socket_(std::move(caller.socket)),
      process_{.id = id,
               .uid = caller.uid,
               .command = CommandLineOf(caller.pid),
               .surroundings = SurroundingsOf(caller.pid)},
      decoder_(id, gpus, sink),
      deadline_ns_(MonotonicNs() + kGreetingPatienceNs) {}

void Session::Advance(int64_t now_ns, bool is_paused, const Admission& admit) try {
  while (process_.is_connected && ReceivePacket(now_ns)) {
  }
  if (!process_.is_connected) return;
  if (state_ == State::kAdmitting && !is_paused) Admit(now_ns, admit);
  if (process_.is_connected) ActOnTime(now_ns, is_paused);
} catch (const Error& error) {
  End(error.what());
}

bool Session::ReceivePacket(int64_t now_ns) {
  std::array<uint8_t, 2 * sizeof(PenroseHello)> bytes{};
  const ssize_t size = recv(socket_.get(), bytes.data(), bytes.size(), 0);
  if (size < 0 && (errno == EAGAIN || errno == EINTR)) return false;
  // A reset says that the probe left an order unread. Its last packets follow.
  if (size < 0 && errno == ECONNRESET) return true;
  if (size <= 0) {
    End();
  } else if (state_ == State::kGreeting) {
    OnHello(ByteView(bytes).first(size));
  } else {
    OnStatus(Unpack<PenroseStatus>(ByteView(bytes).first(size)), now_ns);
  }
  return true;
}

void Session::OnHello(ByteView packet) {
  state_ = State::kAdmitting;
  const auto version = Unpack<uint32_t>(packet.first(std::min(packet.size(), sizeof(uint32_t))));
  if (version != PENROSE_CHANNEL_VERSION) Fail("its probe is from another version of Penrose");
  const auto hello = Unpack<PenroseHello>(packet);
  process_.job = hello.job;
  process_.rank = static_cast<int64_t>(std::min<uint64_t>(hello.rank, INT32_MAX));
  process_.surroundings +=
      std::string(hello.folder, strnlen(hello.folder, sizeof hello.folder)) + "/\n";
  process_.is_private = hello.is_private != 0;
}

void Session::Admit(int64_t now_ns, const Admission& admit) {
  const std::optional<Plan> plan = admit(process_);
  if (!plan) {
    End(process_.dormant);
    return;
  }
  plan_ = *plan;
  ring_ = std::make_unique<Ring>(plan_.ring_bytes);
  if (plan_.sampling) schedule_.emplace(*plan_.sampling, process_.job, now_ns);
  state_ = State::kAttaching;
  deadline_ns_ = MonotonicNs() + kAnswerPatienceNs;
  PenroseOrder order{.type = kPenroseAttach, .flags = plan_.flags};
  window_ns_ = plan_.first_window_ns;
  if (window_ns_ > 0 && plan_.first_delay_ns == 0) order = OpenWindow(kPenroseAttach, now_ns);
  Send(order, ring_->descriptor());
}

void Session::OnStatus(const PenroseStatus& status, int64_t now_ns) {
  if (ring_ == nullptr) Fail("the probe spoke out of turn");
  if (status.type == kPenroseAttached && process_.cupti_version == 0 && status.cupti_version != 0) {
    process_.cupti_version = status.cupti_version;
    if (state_ != State::kAttaching) return;
    state_ = State::kWaiting;
    due_ns_ = now_ns + plan_.first_delay_ns;
    if (window_ns_ == 0) PlanNextWindow(now_ns);
  } else if (status.type == kPenroseWindowDone && state_ == State::kInWindow) {
    if (discards_window_) {
      ring_->Discard();
    } else {
      decoder_.Drain(*ring_);
      for (size_t loss = 0; loss < kLossTexts.size(); ++loss)
        decoder_.CountLoss(kLossTexts.at(loss), status.lost[loss]);
      decoder_.EndWindow(slot_ns_, status.opened_ns, status.closed_ns);
    }
    // Word of it may cross the order for the next window.
    may_detach_ = true;
    PlanNextWindow(now_ns);
  } else if (status.type == kPenroseDetached && std::exchange(may_detach_, false)) {
    ++process_.detachments;
  } else if (status.type == kPenroseDormant) {
    process_.cupti_version = status.cupti_version;
    const std::string code =
        status.cupti_result != 0 ? fmt::format(" (CUPTI error {})", status.cupti_result) : "";
    End(PenroseFaultText(status.fault) + code);
  } else {
    Fail("the probe spoke out of turn");
  }
}

void Session::PlanNextWindow(int64_t now_ns) {
  CopyTotals();
  state_ = schedule_ ? State::kWaiting : State::kFinished;
  if (!schedule_) return;
  const WindowSchedule::Appointment next = schedule_->Next(now_ns);
  due_ns_ = next.start_ns;
  slot_ns_ = next.slot_ns;
  window_ns_ = kWindowNs;
}

PenroseOrder Session::OpenWindow(PenroseOrderType type, int64_t now_ns) {
  state_ = State::kInWindow;
  was_told_to_close_ = false;
  discards_window_ = false;
  deadline_ns_ = MonotonicNs() + window_ns_ + kAnswerPatienceNs;
  due_ns_ = now_ns;
  const bool detaches = (schedule_ ? slot_ns_ : INT64_MAX - 1) >= plan_.detach_slot_ns;
  return {.type = type,
          .flags = plan_.flags | (detaches ? kPenroseDetach : 0),
          .window_ns = static_cast<uint64_t>(window_ns_)};
}

void Session::ActOnTime(int64_t now_ns, bool is_paused) {
  if (state_ == State::kWaiting) {
    // The clock was set back.
    if (slot_ns_ > 0 && plan_.sampling && due_ns_ - now_ns > 4 * plan_.sampling->longest_slot_ns)
      PlanNextWindow(now_ns);
    if (now_ns < due_ns_) return;
    if (is_paused) {
      PlanNextWindow(now_ns);
      return;
    }
    Send(OpenWindow(kPenroseOpenWindow, now_ns));
  }
  due_ns_ = now_ns + kGreetingPatienceNs;
  if (state_ == State::kAdmitting && !std::exchange(was_told_to_wait_, true))
    Send({.type = kPenroseWait});
  if (state_ == State::kAdmitting || state_ == State::kFinished) return;
  if (MonotonicNs() > deadline_ns_) Fail("its probe has stopped answering; CUPTI may be stuck");
  if (state_ == State::kInWindow) TendWindow(now_ns, is_paused);
}

void Session::TendWindow(int64_t now_ns, bool is_paused) {
  discards_window_ = discards_window_ || is_paused;
  // A short window fits in the ring, and so reaches the sink in one piece.
  if (window_ns_ > kWindowNs && !discards_window_) {
    if (!ring_->Devices().empty()) decoder_.Drain(*ring_);
    due_ns_ = now_ns + kDrainIntervalNs;
  }
  if (!first_kernel_ns_ && decoder_.kernels() > 0) first_kernel_ns_ = MonotonicNs();
  const bool has_enough = plan_.first_work_ns > 0 && decoder_.windows() == 0 && first_kernel_ns_ &&
                          MonotonicNs() - *first_kernel_ns_ >= plan_.first_work_ns;
  if ((is_paused || has_enough) && !std::exchange(was_told_to_close_, true))
    Send({.type = kPenroseCloseWindow});
}

void Session::Send(const PenroseOrder& order, int descriptor) {
  PenroseOrder copy = order;
  iovec content{&copy, sizeof copy};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof descriptor)> control{};
  msghdr packet{.msg_iov = &content, .msg_iovlen = 1};
  if (descriptor >= 0) {
    const cmsghdr head{CMSG_LEN(sizeof descriptor), SOL_SOCKET, SCM_RIGHTS};
    std::memcpy(control.data(), &head, sizeof head);
    std::memcpy(&control[CMSG_LEN(0)], &descriptor, sizeof descriptor);
    packet.msg_control = control.data();
    packet.msg_controllen = control.size();
  }
  // A probe that has gone is noticed when its socket is read.
  sendmsg(socket_.get(), &packet, MSG_NOSIGNAL);
}

void Session::CopyTotals() {
  process_.windows = decoder_.windows();
  process_.traced_ns = decoder_.traced_ns();
  process_.kernels = decoder_.kernels();
  process_.lost = decoder_.lost();
}

void Session::End(std::string reason) {
  if (!process_.is_connected) return;
  if (state_ == State::kInWindow && !discards_window_) {
    try {
      decoder_.Drain(*ring_);
    } catch (const Error& error) {
      if (reason.empty()) reason = error.what();
    }
    decoder_.EndWindow(0);
    process_.ended_in_window = process_.cupti_version != 0 && reason.empty();
  }
  // Else it would come back.
  if (!reason.empty()) Send({.type = kPenroseDecline});
  CopyTotals();
  process_.dormant = std::move(reason);
  process_.is_connected = false;
  process_.has_greeted = state_ != State::kGreeting;
  socket_ = {};
  ring_.reset();
}

}  // namespace penrose::live
