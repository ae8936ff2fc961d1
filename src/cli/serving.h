#pragma once

#include "cli/command.h"
#include "cli/stop_signal.h"
#include "common/net/server.h"

namespace penrose::cli {

// The options that every server has.
struct ServerArguments {
  std::string dir = ".";
  std::string listen;

  void Declare(Command command);
  // Also lets the process have as many files as its connections need.
  void ApplyTo(net::ServerOptions& options) const;
};

}  // namespace penrose::cli
