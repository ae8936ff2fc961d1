#pragma once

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

}  // namespace penrose::trace
