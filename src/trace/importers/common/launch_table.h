#pragma once

#include <map>

#include "trace/importers/common/intake.h"
#include "trace/importers/common/metrics.h"
#include "trace/model/name_table.h"

namespace penrose::trace {

// Puts launches together from tables with a row for each metric. A sorted table may scatter a
// launch's rows, so all are held to the end, at a few hundred bytes each.
class LaunchTable {
 public:
  struct Launch {
    Kernel kernel;
    Measurements measurements;
    std::optional<int64_t> static_shared;
    std::optional<int64_t> dynamic_shared;
  };

  // The launch, and whether it is new, in which case it has only its name.
  std::pair<Launch&, bool> Find(int64_t process, int64_t id, std::string_view name);

  void Finish(Intake& intake);

 private:
  NameTable names_;
  // By process and id, which is the order of launch.
  std::map<std::pair<int64_t, int64_t>, Launch> launches_;
};

}  // namespace penrose::trace
