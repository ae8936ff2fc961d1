#include "trace/importers/common/launch_table.h"

namespace penrose::trace {

std::pair<LaunchTable::Launch&, bool> LaunchTable::Find(int64_t process, int64_t id,
                                                        std::string_view name) {
  const auto [entry, is_new] = launches_.try_emplace({process, id});
  if (is_new) entry->second.kernel.name = names_[names_.Intern(name)];
  return {entry->second, is_new};
}

void LaunchTable::Finish(Intake& intake) {
  for (auto& [key, launch] : launches_) {
    const auto& [process, id] = key;
    intake.seam().launches.try_emplace(process, id, id).first->second.second = id;
    launch.measurements.ApplyTo(launch.kernel);
    intake.Add(launch.kernel);
  }
}

}  // namespace penrose::trace
