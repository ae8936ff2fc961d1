#pragma once

#include <string>
#include <string_view>

namespace penrose {

// A server's log: one time-stamped line per message on standard error. Thread-safe.
//
// Nothing about a single report or its sender belongs here: no address, id, fingerprint or time
// of arrival.
class Log {
 public:
  explicit Log(std::string role) : role_(std::move(role)) {}

  // Drops information and keeps warnings.
  static Log Quiet(std::string role);
  // For a caller that tells the user itself.
  static Log Silent();

  void Info(std::string_view message) const;
  void Warn(std::string_view message) const;

 private:
  std::string role_;
  bool quiet_ = false;
  bool silent_ = false;
};

}  // namespace penrose
