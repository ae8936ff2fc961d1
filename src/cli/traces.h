#pragma once

#include <functional>

#include "fleet/roles/agent/recording.h"
#include "trace/importers/listing.h"

namespace penrose::cli {

constexpr const char* kTracesHelp = "Trace files, or folders to search for them";
constexpr const char* kPrivateHelp =
    "Send the null fingerprint, so that the application counts as `other`";
constexpr std::string_view kNoKernels =
    "the trace holds no GPU kernels; was it recorded with CUDA or HIP activity on?";

void WarnAbout(const Path& path, const trace::ReadOutcome& outcome);

// Calls `read` with each file's position, in parallel. It must succeed for a file that is named. In
// a folder, those for which it fails are passed over, and a warning counts them.
void ReadListed(std::vector<trace::ListedFile>& files, const std::function<void(size_t)>& read);

// Reads the traces so, and prints their warnings.
std::vector<agent::Recording> ReadRecordings(const std::vector<std::string>& arguments,
                                             const protocol::TaskParameters& task);

// Fails, naming the first recording that has no kernels.
void RequireKernels(std::span<const agent::Recording> recordings);

// Returns the files that have no kernels, warning of each with `consequence`. Fails if all are so.
std::vector<std::string> WarnWithoutKernels(std::span<const agent::Recording> recordings,
                                            std::string_view consequence);

// Groups recordings as the aggregator's discovery does. Each group lists positions in
// `recordings`; groups are in the order of their first. Those without kernels are in none.
std::vector<std::vector<size_t>> GroupRecordings(std::span<const agent::Recording> recordings);

// Makes application names from file names: without folder and extensions, and never one twice.
class ApplicationNamer {
 public:
  void Reserve(const std::string& name) { taken_.push_back(name); }
  std::string NameAfter(const Path& file);

 private:
  std::vector<std::string> taken_;
};

}  // namespace penrose::cli
