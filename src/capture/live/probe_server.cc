#include "capture/live/probe_server.h"

#include <poll.h>

namespace penrose::live {
namespace {

// So that a flood of callers cannot starve those who are being served.
constexpr int kAcceptsPerTurn = 64;

}  // namespace

ProbeServer::ProbeServer(const Path& socket, GpuTable& gpus, trace::EventSink& sink,
                         Admission admit, const Clock& clock)
    : listener_(socket), gpus_(&gpus), sink_(&sink), admit_(std::move(admit)), clock_(&clock) {}

void ProbeServer::AcceptCallers() {
  for (int i = 0; i < kAcceptsPerTurn; ++i) {
    std::optional<Caller> caller = listener_.Accept();
    if (!caller) return;
    const size_t of_user = std::ranges::count(
        sessions_, caller->uid, [](const Session& session) { return session.process().uid; });
    if (sessions_.size() >= kMaxConnections || of_user >= kMaxConnectionsPerUser ||
        IsConnected(caller->pid)) {
      ++refused_connections_;
      continue;
    }
    const int64_t id = caller->pid > 0 ? caller->pid : --last_hidden_id_;
    sessions_.emplace_back(*std::move(caller), id, *gpus_, *sink_);
  }
}

std::optional<Plan> ProbeServer::Admit(Process& process) const {
  std::optional<Plan> plan = admit_(process);

  if (plan &&
      std::cmp_greater_equal(std::ranges::count_if(sessions_, &Session::has_ring), kMaxTraced)) {
    process.dormant = std::to_string(kMaxTraced) + " processes are being traced already";
    plan.reset();
  }
  return plan;
}

void ProbeServer::Serve(int64_t timeout_ns, int wake) {
  std::vector<pollfd> waited = {{wake, POLLIN}, {listener_.descriptor(), POLLIN}};
  const int64_t before = clock_->NowNs();
  for (const Session& session : sessions_) {
    waited.push_back({session.descriptor(), POLLIN});
    timeout_ns = std::min(timeout_ns, session.due_ns() - before);
  }
  poll(waited.data(), waited.size(),
       static_cast<int>((std::max<int64_t>(timeout_ns, 0) + kMillisecondNs - 1) / kMillisecondNs));

  const Admission admit = std::bind_front(&ProbeServer::Admit, this);
  for (Session& session : sessions_) session.Advance(clock_->NowNs(), is_paused_, admit);
  RetireEnded();
  if (waited[1].revents != 0) AcceptCallers();
}

void ProbeServer::EndAll() {
  Serve(0, -1);
  for (Session& session : sessions_) session.End();
  RetireEnded();
}

void ProbeServer::RetireEnded() {
  sessions_.remove_if([&](const Session& session) {
    if (session.process().is_connected) return false;
    // `penrose doctor` connects and says nothing.
    if (session.process().has_greeted) remembered_.push_back(session.process());
    if (remembered_.size() > kMaxRemembered) {
      remembered_.pop_front();
      ++forgotten_processes_;
    }
    return true;
  });
}

std::vector<Process> ProbeServer::Processes() const {
  std::vector<Process> processes(remembered_.begin(), remembered_.end());
  for (const Session& session : sessions_) processes.push_back(session.process());
  return processes;
}

bool ProbeServer::IsConnected(int64_t process) const {
  return std::ranges::any_of(
      sessions_, [&](const Session& session) { return session.process().id == process; });
}

}  // namespace penrose::live
