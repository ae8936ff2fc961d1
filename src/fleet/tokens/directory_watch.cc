#include "fleet/tokens/directory_watch.h"

#include "fleet/protocol/directory.h"

namespace penrose::tokens {
namespace {

constexpr int64_t kNoticeSeconds = 30 * protocol::kDaySeconds;

constexpr net::Metric kDirectoryMetric = {
    "penrose_directory_expiry_timestamp_seconds",
    "When this server's copy of the key directory expires; 0 if it cannot be read."};

}  // namespace

DirectoryWatch::DirectoryWatch(protocol::Task task, Path file, const Clock& clock,
                               net::Metrics& metrics, Log log)
    : task_(std::move(task)),
      file_(std::move(file)),
      clock_(&clock),
      metrics_(&metrics),
      log_(std::move(log)) {}

void DirectoryWatch::Check() {
  const UnixSeconds now = clock_->Now();
  UnixSeconds expires = 0;
  std::string warning;
  try {
    expires = protocol::LoadDirectory(task_, file_).expires;
    warning = fmt::format(
        "the key directory {} at {}, and agents send nothing without a current one; the fleet's "
        "operator renews it with `penrose init --renew`, for {}",
        now < expires ? "expires" : "expired", FormatUtc(expires), file_.string());
  } catch (const Error& error) {
    warning = error.what();
  }
  metrics_->Set(kDirectoryMetric, static_cast<double>(expires));
  if (expires > now + kNoticeSeconds) {
    next_warning_ = 0;
  } else if (now >= next_warning_) {
    log_.Warn(warning);
    next_warning_ = now + protocol::kDaySeconds;
  }
}

}  // namespace penrose::tokens
