#include "cli/progress.h"

#include <fmt/core.h>
#include <unistd.h>

namespace penrose::cli {
namespace {

constexpr int64_t kBarWidth = 28;

}  // namespace

ProgressBar::ProgressBar(std::string label, int64_t total)
    : label_(std::move(label)), total_(total), is_terminal_(isatty(STDERR_FILENO) == 1) {}

// A bar that was interrupted still owns its line.
ProgressBar::~ProgressBar() {
  if (is_terminal_ && done_ > 0 && done_ < total_) static_cast<void>(std::fputc('\n', stderr));
}

void ProgressBar::Advance() {
  const std::scoped_lock lock(mutex_);
  ++done_;
  const int64_t redraws = is_terminal_ ? 200 : 4;
  if (done_ * redraws / total_ == (done_ - 1) * redraws / total_) return;
  fmt::print(stderr, "{}{} [{:.<{}}] {}/{}{}", is_terminal_ ? "\r" : "", label_,
             std::string(done_ * kBarWidth / total_, '#'), kBarWidth, done_, total_,
             is_terminal_ && done_ < total_ ? "" : "\n");
}

}  // namespace penrose::cli
