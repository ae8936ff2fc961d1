#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "common/base/bytes.h"

namespace penrose {

using Path = std::filesystem::path;

// For keys, tasks and settings: reads the whole file, and refuses one over 16 MiB.
std::string ReadFile(const Path& path);

// Replaces the file in one step, so that a failure leaves the old content. A device or a pipe,
// such as /dev/stdout, is written in place.
void WriteFile(const Path& path, std::string_view content);

// Whether it is a name such as /dev/stdout. WriteFile() appends to those, since the shell may have
// redirected them to the end of a file.
bool IsStandardStream(const Path& path);

// Creates a file that only its owner can read (mode 0600). Never overwrites.
void WriteSecretFile(const Path& path, std::string_view content);

// A secret file that holds one line of hexadecimal digits.
void WriteSecretKey(const Path& path, ByteView key);
SecretBytes ReadSecretKey(const Path& path, size_t size);

// Of a file, or of a folder's list of names.
void SyncToDisk(const Path& path);

// With its parents. It may exist already.
void CreateFolder(const Path& path);

// A new folder (mode 0700) that is removed with its contents when this object goes.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const Path& parent = std::filesystem::temp_directory_path());
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const Path& path() const { return path_; }

 private:
  Path path_;
};

// The text of the current errno.
std::string LastSystemError();

}  // namespace penrose
