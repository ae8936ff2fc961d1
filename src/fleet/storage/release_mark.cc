#include "fleet/storage/release_mark.h"

#include <fcntl.h>
#include <sys/file.h>

#include "common/base/descriptor.h"
#include "common/base/error.h"
#include "common/base/text.h"

namespace penrose::storage {

ReleaseMark::ReleaseMark(Path file, const protocol::TaskId& task)
    : file_(std::move(file)), prefix_(fmt::format("penrose-released 1 {} ", ToHex(task))) {
  Read();
}

// The line has one length, and lies within a sector, so it is replaced whole or not at all.
protocol::Period ReleaseMark::RaiseTo(protocol::Period period) const {
  const auto failure = [&] {
    return Error(
        fmt::format("cannot keep the release mark {}: {}", file_.string(), LastSystemError()));
  };
  const Descriptor file(open(file_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  const int descriptor = file.get();
  if (descriptor < 0 || TEMP_FAILURE_RETRY(flock(descriptor, LOCK_EX)) != 0) throw failure();
  std::array<char, 256> buffer{};
  const ssize_t size = read(descriptor, buffer.data(), buffer.size());
  if (size < 0) throw failure();
  if (const std::string_view text(buffer.data(), size); !text.empty()) {
    const std::optional<int64_t> mark =
        text.starts_with(prefix_) ? ParseInteger(Trim(text.substr(prefix_.size()))) : std::nullopt;
    if (!mark)
      Fail("{} is damaged, or not the release mark of this task and version", file_.string());
    if (*mark >= period) return *mark;
  }
  const std::string line = fmt::format("{}{:20}\n", prefix_, period);
  if (pwrite(descriptor, line.data(), line.size(), 0) != std::ssize(line) || fsync(descriptor) != 0)
    throw failure();
  return period;
}

}  // namespace penrose::storage
