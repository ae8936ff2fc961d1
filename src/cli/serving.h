#pragma once

#include "cli/command.h"
#include "cli/stop_signal.h"
#include "common/net/server.h"
#include "fleet/deployment/role_folder.h"
#include "fleet/deployment/succeeded.h"

namespace penrose::cli {

// The options that every server has.
struct ServerArguments {
  std::string dir = ".";
  std::string listen;

  void Declare(Command command);
  // Also lets the process have as many files as its connections need.
  void ApplyTo(net::ServerOptions& options) const;
};

// A server's first step: checks and locks its folder and those of its predecessors, and marks those
// as succeeded.
template <typename Options>
std::vector<Descriptor> TakeFolders(std::string_view role, const Path& location,
                                    const Options& options, const Log& log) {
  std::vector<Descriptor> locks;
  const auto lock = [&](const Path& folder, const Options& own) {
    if constexpr (requires { own.storage; }) {
      locks.push_back(deployment::LockForServing(role, folder, own.storage.database, log,
                                                 own.storage.release_mark));
    } else {
      locks.push_back(deployment::LockForServing(role, folder, db::Location(own.database), log));
    }
    if (!own.predecessor) deployment::RequireSwitchedTo(role, folder, SystemClock());
  };
  lock(location, options);
  if (const std::string why = deployment::WhySucceeded(role, location); !why.empty()) log.Warn(why);
  for (auto before = options.predecessor; before; before = before->options.predecessor) {
    lock(before->folder, before->options);
    deployment::MarkSucceeded(role, before->folder, location);
  }
  return locks;
}

}  // namespace penrose::cli
