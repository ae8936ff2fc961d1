#include "cli/traces.h"

#include "cli/output.h"
#include "common/base/error.h"
#include "common/base/parallel.h"
#include "common/base/text.h"
#include "fleet/profile/clustering.h"
#include "fleet/protocol/application.h"

namespace penrose::cli {

void WarnAbout(const Path& path, const trace::ReadOutcome& outcome) {
  for (const std::string& warning : outcome.Warnings())
    Warn(fmt::format("{}: {}", path.string(), warning));
}

void ReadListed(std::vector<trace::ListedFile>& files, const std::function<void(size_t)>& read) {
  ParallelFor(files.size(), [&](size_t i) {
    if (!files[i].problem.empty()) return;
    try {
      read(i);
    } catch (const Error& error) {
      if (files[i].folder.empty()) throw;
      files[i].problem = error.what();
    }
  });
  WarnOfAll(trace::DescribePassedOver(files));
}

std::vector<agent::Recording> ReadRecordings(const std::vector<std::string>& arguments,
                                             const protocol::TaskParameters& task) {
  std::vector<trace::ListedFile> files = trace::ListFiles(arguments);
  std::vector<std::optional<agent::Recording>> read(files.size());
  ReadListed(files, [&](size_t i) { read[i] = agent::ReadRecording(files[i].path, task); });
  std::vector<agent::Recording> recordings;
  for (std::optional<agent::Recording>& recording : read) {
    if (!recording) continue;
    WarnAbout(recording->path, recording->outcome);
    recordings.push_back(*std::move(recording));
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
