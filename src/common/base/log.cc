#include "common/base/log.h"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include "common/base/text.h"

namespace penrose {
namespace {

spdlog::logger& Logger() {
  static const auto logger = [] {
    auto created = spdlog::stderr_logger_mt("penrose");
    created->set_pattern("%Y-%m-%dT%H:%M:%SZ %l %v", spdlog::pattern_time_type::utc);
    return created;
  }();
  return *logger;
}

}  // namespace

Log Log::Quiet(std::string role) {
  Log log(std::move(role));
  log.quiet_ = true;
  return log;
}

Log Log::Silent() {
  Log log = Quiet("");
  log.silent_ = true;
  return log;
}

void Log::Info(std::string_view message) const {
  if (!quiet_) Logger().info("{}: {}", role_, Printable(message));
}

void Log::Warn(std::string_view message) const {
  if (!silent_) Logger().warn("{}: {}", role_, Printable(message));
}

}  // namespace penrose
