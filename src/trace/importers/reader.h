#pragma once

#include "common/base/files.h"
#include "trace/importers/common/intake.h"

// Failures name the file and the cause: it is missing, empty, unreadable or of another kind.
namespace penrose::trace {

// Recognises the file's format by its content and streams its events to `sink`. "-" is standard
// input.
ReadOutcome ReadTrace(const Path& path, EventSink& sink);

// A trace that can be read more than once, by several threads, and in pieces. A pipe's content,
// and what must be converted, become files under `scratch` for as long as the object lasts.
class TraceFile {
 public:
  // Takes the file as it is: for one that another process has opened and not found to be a copy.
  explicit TraceFile(const Path& path) : name_(path), path_(path) {}
  TraceFile(const Path& path, const Path& scratch);

  bool is_copy() const { return folder_ != nullptr; }

  // Empty if the file is small, or can only be read from its start.
  std::vector<Piece> Cut(const PieceSize& size) const;

  // Without a piece, all of it. A piece may fail where the whole would not.
  ReadOutcome Read(EventSink& sink, const std::optional<Piece>& piece) const;

 private:
  std::string name_;
  Path path_;
  std::unique_ptr<TemporaryFolder> folder_;
};

}  // namespace penrose::trace
