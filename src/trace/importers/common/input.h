#pragma once

#include <iconv.h>

#include <memory>
#include <optional>
#include <string>

#include "common/base/files.h"

struct gzFile_s;  // NOLINT(readability-identifier-naming): zlib's name.

namespace penrose::trace {

// No single event, row or line may be larger than this.
constexpr size_t kMaxRecordBytes = size_t{64} << 20;

constexpr std::string_view kSqliteMagic{"SQLite format 3\0", 16};

// A window that slides over a file's content, front to back. Gzip is undone, UTF-16 becomes
// UTF-8, and a byte order mark is dropped. The file may be a pipe; "-" is standard input.
class Input {
 public:
  explicit Input(const Path& path);

  // What has been read and not consumed. Extend() invalidates it.
  std::string_view window() const { return std::string_view(buffer_).substr(start_); }
  void Consume(size_t size);
  // Makes the window longer; false at the end of the file. Fails past kMaxRecordBytes.
  bool Extend();
  // Moves the window's start to a byte of a plain file.
  void Seek(int64_t offset);

  // Whether the window reaches the end of the file.
  bool at_end() const { return at_end_; }
  // Of the window's start, in the unpacked content.
  int64_t offset() const { return offset_; }
  const Path& path() const { return path_; }
  // Whether the content is that of a file on disk, byte for byte.
  bool is_plain_file() const;
  // Set if the content ended early because the gzip stream is cut or damaged.
  const std::optional<std::string>& damage() const { return damage_; }

 private:
  struct Close {
    void operator()(gzFile_s* file) const;
    void operator()(void* converter) const { iconv_close(converter); }
  };

  void ReadInto(std::string& target, size_t size);
  void DetectEncoding();
  void Transcode();

  Path path_;
  std::unique_ptr<gzFile_s, Close> file_;
  std::unique_ptr<void, Close> from_utf16_;
  std::string utf16_;
  std::string buffer_;
  size_t start_ = 0;
  int64_t offset_ = 0;
  bool at_end_ = false;
  std::optional<std::string> damage_;
};

// All of a small file, however it was saved.
std::string ReadText(const Path& path);

}  // namespace penrose::trace
