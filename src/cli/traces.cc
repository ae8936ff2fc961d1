#include "cli/traces.h"

#include "base/error.h"
#include "base/parallel.h"
#include "base/text.h"
#include "cli/output.h"
#include "profile/clustering.h"
#include "protocol/application.h"

namespace penrose::cli {
namespace {

namespace fs = std::filesystem;

constexpr size_t kListedProblems = 3;

struct Source {
  Path path;
  // The folder argument that it was found in; empty if it was named itself.
  std::string folder;
  std::optional<agent::Recording> recording;
  std::string problem;
};

// A folder that cannot be listed becomes a source with a problem. Links to folders are not
// followed.
std::vector<Source> Search(const std::string& top) {
  std::vector<Source> found;
  for (std::vector<Path> folders = {top}; !folders.empty();) {
    const Path folder = std::move(folders.back());
    folders.pop_back();
    std::error_code error;
    std::error_code ignored;
    for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
      if (entry->is_regular_file(ignored)) found.push_back({entry->path(), top});
      if (entry->is_directory(ignored) && !entry->is_symlink(ignored))
        folders.push_back(entry->path());
    }
    if (error)
      found.push_back(
          {.path = folder,
           .folder = top,
           .problem = fmt::format("{}: cannot list it: {}", folder.string(), error.message())});
  }
  if (found.empty()) Fail("{}: the folder holds no files", top);
  std::ranges::sort(found, {}, &Source::path);
  return found;
}

std::vector<Source> Expand(const std::vector<std::string>& arguments) {
  std::vector<Source> sources;
  for (const std::string& argument : arguments) {
    std::error_code ignored;
    if (fs::is_directory(argument, ignored)) {
      std::ranges::move(Search(argument), std::back_inserter(sources));
    } else {
      sources.push_back({.path = argument});
    }
  }
  return sources;
}

void ReportPassedOver(const std::string& folder, const std::vector<Source>& sources) {
  std::vector<std::string_view> problems;
  size_t files = 0;
  for (const Source& source : sources) {
    if (source.folder != folder) continue;
    ++files;
    if (!source.recording) problems.push_back(source.problem);
  }
  if (problems.empty()) return;
  if (problems.size() == files)
    Fail("{}: no file in the folder is a readable trace; {}", folder, problems[0]);
  Warn(fmt::format("passed over {} of the {} files in {}{}", problems.size(), files, folder,
                   problems.size() > kListedProblems ? ", among them:" : ":"));
  for (size_t i = 0; i < std::min(problems.size(), kListedProblems); ++i)
    Note(fmt::format("  {}", problems[i]));
}

}  // namespace

void WarnAbout(const Path& path, const trace::ReadOutcome& outcome) {
  for (const std::string& warning : outcome.Warnings())
    Warn(fmt::format("{}: {}", path.string(), warning));
}

std::vector<agent::Recording> ReadRecordings(const std::vector<std::string>& arguments,
                                             const protocol::TaskParameters& task) {
  std::vector<Source> sources = Expand(arguments);
  ParallelFor(sources.size(), [&](size_t i) {
    Source& source = sources[i];
    if (!source.problem.empty()) return;
    try {
      source.recording = agent::ReadRecording(source.path, task);
    } catch (const Error& error) {
      if (source.folder.empty()) throw;
      source.problem = error.what();
    }
  });
  for (const std::string& argument : arguments) ReportPassedOver(argument, sources);
  std::vector<agent::Recording> recordings;
  for (Source& source : sources) {
    if (!source.recording) continue;
    WarnAbout(source.path, source.recording->outcome);
    recordings.push_back(*std::move(source.recording));
  }
  return recordings;
}

void RequireKernels(std::span<const agent::Recording> recordings) {
  for (const agent::Recording& recording : recordings) {
    if (!recording.has_kernels()) Fail("{}: {}", recording.path.string(), kNoKernels);
  }
}

std::vector<std::string> WarnWithoutKernels(std::span<const agent::Recording> recordings,
                                            std::string_view consequence) {
  if (std::ranges::none_of(recordings, &agent::Recording::has_kernels)) RequireKernels(recordings);
  std::vector<std::string> files;
  for (const agent::Recording& recording : recordings) {
    if (recording.has_kernels()) continue;
    files.push_back(recording.path);
    Warn(fmt::format("{} holds no GPU kernels, so {}", files.back(), consequence));
  }
  return files;
}

std::vector<std::vector<size_t>> GroupRecordings(std::span<const agent::Recording> recordings) {
  std::vector<size_t> positions;
  std::vector<profile::Sighting> sightings;
  for (size_t i = 0; i < recordings.size(); ++i) {
    if (!recordings[i].has_kernels()) continue;
    positions.push_back(i);
    sightings.push_back({recordings[i].observation.fingerprint});
  }
  std::vector<std::vector<size_t>> groups;
  for (const profile::Cluster& cluster : profile::ClusterFingerprints(sightings)) {
    std::vector<size_t>& group = groups.emplace_back();
    for (const size_t member : cluster.members) group.push_back(positions[member]);
  }
  std::ranges::sort(groups);
  return groups;
}

std::string ApplicationNamer::NameAfter(const Path& file) {
  Path stem = file.filename();
  for (const std::string_view extension : {".gz", ".json", ".trace", ".pt", ".csv", ".sqlite"}) {
    if (ToLower(stem.extension().string()) == extension) stem = stem.stem();
  }
  std::string base(Trim(Excerpt(Printable(stem.string()), 160)));
  if (base.empty()) base = "trace";
  std::string name = base;
  for (int copy = 2; protocol::IsDefaultName(name) || std::ranges::count(taken_, name) > 0;
       ++copy) {
    name = fmt::format("{} ({})", base, copy);
  }
  Reserve(name);
  return name;
}

}  // namespace penrose::cli
