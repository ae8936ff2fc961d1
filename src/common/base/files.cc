#include "common/base/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "common/base/descriptor.h"
#include "common/base/error.h"
#include "common/base/random.h"
#include "common/base/text.h"

namespace penrose {
namespace {

constexpr size_t kMaxFileBytes = size_t{16} << 20;

// Errors name `shown`, so that a temporary file's name does not stand in for the user's.
class OpenFile {
 public:
  OpenFile(const Path& path, int flags, mode_t mode, const Path& shown)
      : descriptor_(open(path.c_str(), flags | O_CLOEXEC, mode)),
        problem_(fmt::format("cannot {} {}", (flags & O_WRONLY) != 0 ? "write" : "read",
                             shown.string())) {
    Check(descriptor_.get());
  }

  size_t Read(std::span<char> out) const {
    return Check(TEMP_FAILURE_RETRY(read(descriptor_.get(), out.data(), out.size())));
  }
  void Write(std::string_view content) const {
    while (!content.empty()) {
      content.remove_prefix(
          Check(TEMP_FAILURE_RETRY(write(descriptor_.get(), content.data(), content.size()))));
    }
  }
  void WriteDurably(std::string_view content) const {
    Write(content);
    Check(fsync(descriptor_.get()));
  }

  // As far as the file system has modes.
  void SetMode(mode_t mode) const { fchmod(descriptor_.get(), mode); }

 private:
  size_t Check(ssize_t result) const {
    if (result < 0) Fail("{}: {}", problem_, LastSystemError());
    return result;
  }

  Descriptor descriptor_;
  std::string problem_;
};

}  // namespace

std::string LastSystemError() { return std::generic_category().message(errno); }

std::string ReadFile(const Path& path) {
  const OpenFile file(path, O_RDONLY, 0, path);
  std::string content;
  std::array<char, 16384> block{};
  while (const size_t size = file.Read(block)) {
    content.append(block.data(), size);
    if (content.size() > kMaxFileBytes) Fail("{} is larger than 16 MiB", path.string());
  }
  return content;
}

bool IsStandardStream(const Path& path) {
  std::error_code ignored;
  return is_symlink(path, ignored) &&
         (equivalent(path, "/dev/stdout", ignored) || equivalent(path, "/dev/stderr", ignored));
}

void WriteFile(const Path& path, std::string_view content) {
  std::error_code ignored;
  const auto status = std::filesystem::symlink_status(path, ignored);
  if (exists(status) && !is_regular_file(status)) {
    OpenFile(path, O_WRONLY | O_CREAT | (IsStandardStream(path) ? O_APPEND : O_TRUNC), 0666, path)
        .Write(content);
    return;
  }
  const Path draft = fmt::format("{}.{:x}.tmp", path.string(), SystemRandom().Draw64());
  const mode_t mode = exists(status) ? static_cast<mode_t>(status.permissions()) & 0777 : 0666;
  try {
    const OpenFile file(draft, O_WRONLY | O_CREAT | O_EXCL, mode, path);
    // The umask must not take a file from those who could read it.
    if (exists(status)) file.SetMode(mode);
    file.WriteDurably(content);
    std::filesystem::rename(draft, path);
  } catch (...) {
    std::filesystem::remove(draft, ignored);
    throw;
  }
}

void WriteSecretFile(const Path& path, std::string_view content) {
  OpenFile(path, O_WRONLY | O_CREAT | O_EXCL, 0600, path).WriteDurably(content);
}

void WriteSecretKey(const Path& path, ByteView key) { WriteSecretFile(path, ToHex(key) + "\n"); }

SecretBytes ReadSecretKey(const Path& path, size_t size) {
  const std::string content = ReadFile(path);
  return About(path.string(), [&] {
    SecretBytes key(FromHex(Trim(content)));
    RequireSize(key.view(), size, "the key");
    return key;
  });
}

void SyncToDisk(const Path& path) { OpenFile(path, O_RDONLY, 0, path).WriteDurably(""); }

void CreateFolder(const Path& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) Fail("cannot create the folder {}: {}", path.string(), error.message());
}

TemporaryFolder::TemporaryFolder(const Path& parent) {
  std::string name = parent / ".penrose-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    Fail("cannot write in {}: {}", parent.string(), LastSystemError());
  }
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace penrose
