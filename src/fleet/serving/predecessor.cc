#include "fleet/serving/predecessor.h"

namespace penrose::serving {

Handover LoadHandover(const Path& folder, const Settings& settings, const protocol::Task& task) {
  if (!exists(folder))
    Fail("there is no {}; correct the path, or if that task is finished, remove the setting",
         folder.string());
  std::string text = ReadFile(settings.file().parent_path() / protocol::kSuccessionFile);
  const auto succession =
      protocol::Succession::Verify(protocol::LoadTask(folder / "task.json"), text);
  // The collector has no directory, and shows agents nothing.
  if (settings.Has("directory")) {
    succession.RequireLeadsTo(task, protocol::LoadDirectory(task, settings.File("directory")));
  } else {
    task.RequireId(succession.successor.id(), "the succession");
  }
  return {succession.starts, std::move(text), settings.file()};
}

}  // namespace penrose::serving
