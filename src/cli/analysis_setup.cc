#include "cli/analysis_setup.h"

#include <thread>

#include "cli/output.h"
#include "common/base/parallel.h"
#include "common/base/process.h"

namespace penrose::cli {
namespace {

// Each takes its own buffers, and more than these would pass the promised memory.
constexpr size_t kDefaultMostThreads = 6;

std::optional<int64_t> FromLauncher(const char* name) {
  const char* text = std::getenv(name);
  return text == nullptr ? std::nullopt : ParseInteger(text);
}

// Becomes `program`, with this process's arguments.
[[noreturn]] void HandOver(const Path& program) {
  std::string words = ReadFile("/proc/self/cmdline");
  std::vector<char*> arguments;
  for (size_t at = 0; at < words.size(); at = words.find('\0', at) + 1)
    arguments.push_back(&words[at]);
  arguments.push_back(nullptr);
  execv(program.c_str(), arguments.data());
  Fail("cannot start {}: {}", program.string(), LastSystemError());
}

}  // namespace

void AnalysisSetup::Declare(Command command) {
  command.Option("--threads", threads_, 1, 1024,
                 "Threads of each process (default: its cores, up to 6)");
  command.Option("--scratch", "DIR", scratch_,
                 "Where events go that do not fit in memory (default: $TMPDIR, or /tmp)");
  command.Flag("--no-mpi", no_mpi_, "Under mpirun, let each rank analyse its own traces alone");
}

analyze::Team* AnalysisSetup::JoinTeam() {
  if (team_ != nullptr) return team_;
  if (no_mpi_ || FromLauncher("OMPI_COMM_WORLD_SIZE").value_or(1) < 2) return &alone_;
  const Path program = HelperFile("penrose-mpi");
  if (exists(program)) HandOver(program);
  if (FromLauncher("OMPI_COMM_WORLD_RANK") != 0) return nullptr;
  Warn("this Penrose was built without MPI, so rank 0 does all the work");
  return &alone_;
}

analyze::Options AnalysisSetup::ToOptions() const {
  const auto neighbours =
      std::max<int64_t>(FromLauncher("OMPI_COMM_WORLD_LOCAL_SIZE").value_or(1), 1);
  const size_t fair_share = std::max<size_t>(std::thread::hardware_concurrency() / neighbours, 1);
  std::error_code ignored;
  if (!scratch_.empty() && !std::filesystem::is_directory(scratch_, ignored))
    Fail("--scratch: {} is not a folder", scratch_);
  return {.threads = threads_ ? static_cast<size_t>(*threads_)
                              : std::min({CoreCount(), fair_share, kDefaultMostThreads}),
          .scratch = scratch_.empty() ? timeline::DefaultScratchFolder() : Path(scratch_)};
}

}  // namespace penrose::cli
