#pragma once

#include "fleet/protocol/directory.h"

namespace penrose::protocol {

// In the folder of each of the successor's servers.
constexpr std::string_view kSuccessionFile = "succession.json";

// An operator's signed word that another task takes the place of its own. The successor names the
// next operator's key, so agents that trust one task can follow any number of rotations.
struct Succession {
  // When agents begin to measure for the successor. One of the predecessor's periods ends then.
  UnixSeconds starts = 0;
  Task successor;
  // The successor's, as its own operator signed it.
  std::string directory;

  std::string Sign(const Task& predecessor, const SecretBytes& operator_key) const;
  // Fails unless the predecessor's operator signed all of it, for that task.
  static Succession Verify(const Task& predecessor, std::string_view text);
  // Its `starts`, unverified, for a server that no longer has the predecessor.
  static UnixSeconds StartIn(std::string_view text);
  // Fails unless it leads agents to that task and to the keys of that directory, which a server's
  // party has checked. With a gateway key of its own in it, the operator could read their requests.
  void RequireLeadsTo(const Task& task, const Directory& checked) const;
};

}  // namespace penrose::protocol
