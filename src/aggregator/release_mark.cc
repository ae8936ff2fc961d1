#include "aggregator/release_mark.h"

#include <fcntl.h>
#include <sys/file.h>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/text.h"

namespace penrose::aggregator {

ReleaseMark::ReleaseMark(Path file, const protocol::TaskId& task)
    : file_(std::move(file)), prefix_(fmt::format("penrose-released 1 {} ", ToHex(task))) {
  Read();
}

// The line has one length, and lies within a sector, so it is replaced whole or not at all.
protocol::Period ReleaseMark::RaiseTo(protocol::Period period) const {
  const auto require = [&](bool succeeded) {
    if (!succeeded) Fail("cannot keep the release mark {}: {}", file_.string(), LastSystemError());
  };
  const Descriptor file(open(file_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  require(file.is_open() && TEMP_FAILURE_RETRY(flock(file.get(), LOCK_EX)) == 0);
  std::array<char, 256> buffer{};
  const ssize_t size = read(file.get(), buffer.data(), buffer.size());
  require(size >= 0);
  if (const std::string_view text(buffer.data(), size); !text.empty()) {
    const std::optional<int64_t> mark =
        text.starts_with(prefix_) ? ParseInteger(Trim(text.substr(prefix_.size()))) : std::nullopt;
    if (!mark) Fail("{} is damaged, or not the release mark of this task", file_.string());
    if (*mark >= period) return *mark;
  }
  const std::string line = fmt::format("{}{:20}\n", prefix_, period);
  require(pwrite(file.get(), line.data(), line.size(), 0) == std::ssize(line) &&
          fsync(file.get()) == 0);
  return period;
}

}  // namespace penrose::aggregator
