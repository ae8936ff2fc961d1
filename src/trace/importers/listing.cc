#include "trace/importers/listing.h"

#include <fmt/format.h>

#include <map>

#include "common/base/error.h"
#include "common/base/parallel.h"

namespace penrose::trace {
namespace {

namespace fs = std::filesystem;

constexpr size_t kListedProblems = 3;

// `nsys stats` leaves its export beside the report, and the run must not count twice.
ListedFile Found(const Path& path, const std::string& top) {
  std::error_code ignored;
  if (path.extension() == ".nsys-rep" && exists(Path(path).replace_extension(".sqlite"), ignored))
    return {path, top, fmt::format("{}: its export beside it is read instead", path.string())};
  return {path, top};
}

// A folder that cannot be listed becomes a file with a problem. Links to folders are not followed.
std::vector<ListedFile> Search(const std::string& top) {
  std::vector<ListedFile> found;
  for (std::vector<Path> folders = {top}; !folders.empty();) {
    const Path folder = std::move(folders.back());
    folders.pop_back();
    std::error_code error;
    std::error_code ignored;
    for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
      if (entry->is_regular_file(ignored)) found.push_back(Found(entry->path(), top));
      if (entry->is_directory(ignored) && !entry->is_symlink(ignored))
        folders.push_back(entry->path());
    }
    if (error) {
      found.push_back(
          {folder, top, fmt::format("{}: cannot list it: {}", folder.string(), error.message())});
    }
  }
  if (found.empty()) Fail("{}: the folder holds no files", top);
  std::ranges::sort(found, {}, &ListedFile::path);
  return found;
}

}  // namespace

std::vector<ListedFile> ListFiles(const std::vector<std::string>& arguments) {
  std::vector<ListedFile> files;
  for (const std::string& argument : arguments) {
    std::error_code ignored;
    if (argument != "-" && fs::is_directory(argument, ignored)) {
      std::ranges::move(Search(argument), std::back_inserter(files));
    } else {
      files.push_back({argument});
    }
  }
  return files;
}

std::vector<std::string> DescribePassedOver(std::span<const ListedFile> files) {
  std::map<std::string, size_t> sizes;
  std::map<std::string, std::vector<std::string>> problems_by_folder;
  for (const ListedFile& file : files) {
    ++sizes[file.folder];
    if (!file.problem.empty()) problems_by_folder[file.folder].push_back(file.problem);
  }
  std::vector<std::string> warnings;
  for (auto& [folder, problems] : problems_by_folder) {
    const size_t count = problems.size();
    if (count == sizes[folder])
      Fail("{}: no file in the folder is a readable trace; {}", folder, problems[0]);
    warnings.push_back(fmt::format("passed over {} of the {} files in {}{}", count, sizes[folder],
                                   folder, count > kListedProblems ? ", among them:" : ":"));
    problems.resize(std::min(count, kListedProblems));
    for (const std::string& problem : problems) warnings.push_back("  " + problem);
  }
  return warnings;
}

std::vector<std::string> ReadListed(std::vector<ListedFile>& files,
                                    const std::function<void(size_t)>& read) {
  ParallelFor(files.size(), [&](size_t i) {
    if (!files[i].problem.empty()) return;
    try {
      read(i);
    } catch (const Error& error) {
      if (files[i].folder.empty()) throw;
      files[i].problem = error.what();
    }
  });
  return DescribePassedOver(files);
}

}  // namespace penrose::trace
