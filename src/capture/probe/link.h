#pragma once

#include <sys/types.h>
#include <sys/un.h>

#include <atomic>

#include "capture/probe/channel.h"

namespace penrose::probe {

// The probe's end of the socket. Only Receive() waits, and nothing raises SIGPIPE.
class Link {
 public:
  static constexpr uint64_t kForever = UINT64_MAX;

  // False if nobody listens.
  bool Connect(const sockaddr_un& listener, const PenroseHello& hello);
  // Safe in a child of fork().
  void Close();
  bool is_open() const { return socket_ >= 0; }

  // The order's type is 0 if none came in time, or if the listener has gone; then the link closes.
  // `descriptor` gets the one that came with the order, for the caller to close, or -1.
  PenroseOrder Receive(uint64_t timeout_ns, int& descriptor);
  void Send(const PenroseStatus& status);

 private:
  // The program may close descriptors that it does not know, and reuse their numbers.
  bool IsStillOurs();

  std::atomic<int> socket_ = -1;
  ino_t inode_ = 0;
};

}  // namespace penrose::probe
