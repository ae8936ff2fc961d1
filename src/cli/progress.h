#pragma once

#include <cstdint>
#include <mutex>
#include <string>

namespace penrose::cli {

// A bar on standard error: redrawn in place on a terminal, and else a line for each quarter.
// Thread-safe.
class ProgressBar {
 public:
  ProgressBar(std::string label, int64_t total);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void Advance();

 private:
  std::string label_;
  int64_t total_;
  bool is_terminal_;
  std::mutex mutex_;
  int64_t done_ = 0;
};

}  // namespace penrose::cli
