#pragma once

#include <functional>

#include "common/base/error.h"
#include "common/base/log.h"
#include "common/base/settings.h"
#include "fleet/protocol/directory.h"

namespace penrose::protocol {

// In the folder of each of the successor's servers.
constexpr std::string_view kSuccessionFile = "succession.json";

// An operator's signed word that another task takes the place of its own. The successor names the
// next operator's key, so agents that trust one task can follow any number of rotations.
struct Succession {
  // When agents begin to measure for the successor. One of the predecessor's periods ends then.
  UnixSeconds starts = 0;
  Task successor;
  // The successor's, as its own operator signed it.
  std::string directory;

  std::string Sign(const Task& predecessor, const SecretBytes& operator_key) const;
  // Fails unless the predecessor's operator signed all of it, for that task.
  static Succession Verify(const Task& predecessor, std::string_view text);
  // Fails unless it leads agents to that task and to the keys of that directory, which a server's
  // party has checked. With a gateway key of its own in it, the operator could read their requests.
  void RequireLeadsTo(const Task& task, const Directory& checked) const;
};

// What a server goes on serving beside its own task, while agents move over and its sums come out.
template <typename Options>
struct Predecessor {
  Log LogOf(std::string_view role) const {
    return Log(fmt::format("{} of task {}", role, ShortId(options.task.id())));
  }

  Path folder;
  Options options;
  UnixSeconds ends = 0;
  // The Succession that leads from it, as it was signed.
  std::string succession;
};

// From the setting `predecessor`, which names the role's folder under the task before. Null without
// it.
template <typename Options>
std::shared_ptr<const Predecessor<Options>> LoadPredecessor(const Settings& settings,
                                                            const Task& task) {
  const std::optional<Path> folder = settings.OptionalFile("predecessor");
  if (!folder) return nullptr;
  const std::function load = [&] {
    if (!exists(*folder))
      Fail("there is no {}; correct the path, or if that task is finished, remove the setting",
           folder->string());
    std::string text = ReadFile(settings.file().parent_path() / kSuccessionFile);
    const Succession succession = Succession::Verify(LoadTask(*folder / "task.json"), text);
    task.RequireId(succession.successor.id(), "the succession");
    // The collector has no directory, and shows agents nothing.
    if (settings.Has("directory"))
      succession.RequireLeadsTo(task, LoadDirectory(task, settings.File("directory")));
    return std::make_shared<const Predecessor<Options>>(
        Predecessor<Options>{*folder, Options::Load(*folder), succession.starts, std::move(text)});
  };
  return About(settings.file().string() + ": predecessor", load);
}

// Maintains a server's own task and any predecessor. A failure of one does not hold up the other.
template <typename Service, typename Work>
void MaintainBoth(const Work& own, const std::unique_ptr<Service>& predecessor) {
  const std::function maintain = [&] { predecessor->Maintain(); };
  std::exception_ptr failure;
  try {
    if (predecessor) About("the predecessor", maintain);
  } catch (const Error&) {
    failure = std::current_exception();
  }
  own();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace penrose::protocol
