#pragma once

#include "common/base/error.h"
#include "common/base/text.h"
#include "fleet/protocol/routes.h"

namespace penrose::protocol {

// A request that a server understood enough to turn down. The message is for its sender.
class Refusal : public Error {
 public:
  Refusal(Status status, const std::string& message) : Error(message), status_(status) {}

  Status status() const { return status_; }

 private:
  Status status_;
};

// Runs `check`, and makes any Error a Refusal.
template <typename Check>
auto RefuseWith(Status status, const Check& check) {
  try {
    return check();
  } catch (const Error& error) {
    throw Refusal(status, error.what());
  }
}

inline int64_t PeriodAtEnd(std::string_view path) {
  const std::optional<int64_t> period = ParseInteger(path.substr(path.rfind('/') + 1));
  if (!period) throw Refusal(kMalformed, "the path must end in a period's number");
  return *period;
}

}  // namespace penrose::protocol
