#include "fleet/serving/directory_watch.h"

#include "common/base/error.h"
#include "fleet/protocol/directory.h"

namespace penrose::serving {
namespace {

constexpr int64_t kNoticeSeconds = 30 * protocol::kDaySeconds;

constexpr net::Metric kDirectoryMetric = {
    "penrose_directory_expiry_timestamp_seconds",
    "When this server's copy of the key directory expires; 0 if it cannot be read."};

}  // namespace

void DirectoryWatch::Check() {
  UnixSeconds first = std::numeric_limits<UnixSeconds>::max();
  for (Directory& directory : directories_) first = std::min(first, Check(directory));
  metrics_->Set(kDirectoryMetric, static_cast<double>(first));
}

UnixSeconds DirectoryWatch::Check(Directory& directory) {
  const UnixSeconds now = clock_->Now();
  UnixSeconds expires = 0;
  std::string warning;
  try {
    expires = protocol::LoadDirectory(directory.task, directory.file).expires;
    warning = fmt::format(
        "the key directory {} at {}, and agents send nothing without a current one; the fleet's "
        "operator renews it with `penrose init --renew`, for {}",
        now < expires ? "expires" : "expired", FormatUtc(expires), directory.file.string());
  } catch (const Error& error) {
    warning = error.what();
  }
  if (expires > now + kNoticeSeconds) {
    directory.next_warning = 0;
  } else if (now >= directory.next_warning) {
    log_.Warn(warning);
    directory.next_warning = now + protocol::kDaySeconds;
  }
  return expires;
}

}  // namespace penrose::serving
