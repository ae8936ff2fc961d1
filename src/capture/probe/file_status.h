#pragma once

#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace penrose::probe {

// fstat(), which glibc exports only since 2.33. On these processors the kernel's structure is its.
inline bool ReadStatus(int descriptor, struct stat& file) {
#if defined(__x86_64__) || defined(__aarch64__)
  return syscall(SYS_fstat, descriptor, &file) == 0;
#else
  return fstat(descriptor, &file) == 0;
#endif
}

}  // namespace penrose::probe
