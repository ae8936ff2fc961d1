// A stand-in for a full disk, for LD_PRELOAD: while the file $FULL_DISK_FLAG exists, a long write
// to a regular file stops after a block, and any other fails. Standard error is spared.

#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

namespace {

constexpr size_t kBlockBytes = 4096;

bool IsFull(int file) {
  static const char* const flag = std::getenv("FULL_DISK_FLAG");
  const int error = errno;
  struct stat status{};
  const bool is_full = flag != nullptr && file > STDERR_FILENO && access(flag, F_OK) == 0 &&
                       fstat(file, &status) == 0 && S_ISREG(status.st_mode);
  errno = error;
  return is_full;
}

ssize_t Write(long call, int file, const void* data, size_t size, off_t offset) {
  if (!IsFull(file)) return syscall(call, file, data, size, offset);
  const bool is_short = size > kBlockBytes;
  const ssize_t written = is_short ? syscall(call, file, data, kBlockBytes, offset) : -1;
  errno = ENOSPC;
  return written;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" ssize_t write(int file, const void* data, size_t size) {
  return Write(SYS_write, file, data, size, 0);
}

extern "C" ssize_t pwrite(int file, const void* data, size_t size, off_t offset) {
  return Write(SYS_pwrite64, file, data, size, offset);
}

extern "C" ssize_t pwrite64(int file, const void* data, size_t size, off64_t offset) {
  return Write(SYS_pwrite64, file, data, size, offset);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
