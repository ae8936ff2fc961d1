#include "fleet/storage/release_mark.h"

#include <fcntl.h>
#include <sys/file.h>

#include "common/base/descriptor.h"
#include "common/base/error.h"
#include "common/base/staged_file.h"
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
  const auto line_for = [&](protocol::Period mark) {
    return fmt::format("{}{:20}\n", prefix_, mark);
  };
  if (!exists(file_)) {
    About(fmt::format("cannot keep the release mark {}", file_.string()), [&] {
      const StagedFile staged(file_);
      WriteSecretFile(staged.path(), line_for(-1));
      staged.Publish();
    });
  }
  const Descriptor file(open(file_.c_str(), O_RDWR | O_CLOEXEC));
  const int descriptor = file.get();
  if (descriptor < 0 || TEMP_FAILURE_RETRY(flock(descriptor, LOCK_EX)) != 0) throw failure();
  std::array<char, 256> buffer{};
  const ssize_t size = read(descriptor, buffer.data(), buffer.size());
  if (size < 0) throw failure();
  const std::string_view text(buffer.data(), size);
  const std::optional<int64_t> mark =
      ParseInteger(Trim(text.substr(std::min(prefix_.size(), text.size()))));
  // A line that is cut within its number would read as an earlier period.
  if (!mark || text != line_for(*mark)) {
    Fail(
        "{} is {}. Remove it, and the server makes it again from its database; but if that may "
        "have been set back to an earlier state, also run `penrose backup` and `penrose restore` "
        "before it starts",
        file_.string(),
        text.empty() ? "damaged: it is empty"
                     : "damaged, or not the release mark of this task and version");
  }
  if (*mark >= period) return *mark;
  const std::string line = line_for(period);
  if (pwrite(descriptor, line.data(), line.size(), 0) != std::ssize(line) || fsync(descriptor) != 0)
    throw failure();
  return period;
}

}  // namespace penrose::storage
