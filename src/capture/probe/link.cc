#include "capture/probe/link.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "capture/probe/file_status.h"
#include "capture/probe/waiting.h"

namespace penrose::probe {

bool Link::Connect(const sockaddr_un& listener, const PenroseHello& hello) {
  if (listener.sun_path[0] == '\0') return false;
  const int first = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (first < 0) return false;
  // A program that has closed its standard streams must not write to ours.
  const int opened = first > STDERR_FILENO ? first : fcntl(first, F_DUPFD_CLOEXEC, 3);
  if (opened != first) close(first);
  struct stat file{};
  if (opened < 0 || !ReadStatus(opened, file)) return false;
  inode_ = file.st_ino;
  socket_ = opened;
  if (connect(opened, reinterpret_cast<const sockaddr*>(&listener), sizeof listener) != 0 ||
      send(opened, &hello, sizeof hello, MSG_NOSIGNAL) < 0)
    Close();
  return is_open();
}

bool Link::IsStillOurs() {
  struct stat file{};
  if (is_open() && (!ReadStatus(socket_, file) || !S_ISSOCK(file.st_mode) || file.st_ino != inode_))
    socket_ = -1;
  return is_open();
}

void Link::Close() {
  if (IsStillOurs()) close(socket_.exchange(-1));
}

PenroseOrder Link::Receive(uint64_t timeout_ns, int& descriptor) {
  descriptor = -1;
  pollfd waited{.fd = socket_, .events = POLLIN};
  const timespec timeout = ToTimespec(timeout_ns);
  if (!IsStillOurs() ||
      ppoll(&waited, 1, timeout_ns == kForever ? nullptr : &timeout, nullptr) <= 0 ||
      !IsStillOurs())
    return {};

  PenroseOrder order{};
  iovec content{&order, sizeof order};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr packet{.msg_iov = &content,
                .msg_iovlen = 1,
                .msg_control = control.data(),
                .msg_controllen = CMSG_LEN(sizeof(int))};
  const ssize_t size = recvmsg(socket_, &packet, MSG_CMSG_CLOEXEC);
  if (size < 0 && (errno == EAGAIN || errno == EINTR)) return {};
  const cmsghdr* attached = size > 0 ? CMSG_FIRSTHDR(&packet) : nullptr;
  if (attached != nullptr && attached->cmsg_type == SCM_RIGHTS &&
      attached->cmsg_len == CMSG_LEN(sizeof(int)))
    std::memcpy(&descriptor, CMSG_DATA(attached), sizeof descriptor);
  if (size == sizeof order) return order;
  Close();
  return {};
}

void Link::Send(const PenroseStatus& status) {
  if (IsStillOurs() && send(socket_, &status, sizeof status, MSG_NOSIGNAL) < 0) Close();
}

}  // namespace penrose::probe
