#pragma once

#include <functional>
#include <span>
#include <vector>

#include "common/base/files.h"

namespace penrose::trace {

// A file that may be a trace. One that is named must be; one in a folder may be passed over.
struct ListedFile {
  Path path;
  // The argument that it was found under; empty if it was named itself.
  std::string folder;
  // Why it cannot be read, with its path; empty if nothing is known against it.
  std::string problem;
};

// Files stand for themselves, and folders for all files below them, in the order of their paths.
std::vector<ListedFile> ListFiles(const std::vector<std::string>& arguments);

// Warnings that count the files of each folder that have a problem. Fails if a folder has no other.
std::vector<std::string> DescribePassedOver(std::span<const ListedFile> files);

// Calls `read` with each file's index, in parallel. Its Error is passed on for a file that was
// named. A file in a folder is passed over instead, and counted in the warnings that are returned.
[[nodiscard]] std::vector<std::string> ReadListed(std::vector<ListedFile>& files,
                                                  const std::function<void(size_t)>& read);

}  // namespace penrose::trace
