#include "fleet/roles/collector/options.h"

#include "common/base/text.h"

namespace penrose::collector {

Options Options::Load(const Path& location) {
  const Settings settings = Settings::Load(
      location, "collector",
      net::ServerOptions::KeysAnd({"task", "predecessor", "database", "private_key", "password",
                                   "aggregator_url", "aggregator_certificate", "aggregator_token",
                                   "poll_seconds", "result_days", "synthetic", "note", "readers"}));
  Options options{.server = net::ServerOptions::From(settings),
                  .task = protocol::LoadTask(settings.File("task")),
                  .database = settings.File("database"),
                  .private_key = settings.File("private_key"),
                  .password = settings.File("password"),
                  .aggregator = net::Peer::From(settings, "aggregator"),
                  .aggregator_token = settings.File("aggregator_token"),
                  .poll_seconds = settings.Integer("poll_seconds", 1, 86400),
                  .result_days = settings.OptionalInteger("result_days", 1, 10'000),
                  .provenance = {settings.OptionalSwitch("synthetic").value_or(false),
                                 settings.Has("note") ? Printable(settings.Text("note")) : ""},
                  .readers = settings.OptionalFile("readers").value_or(
                      settings.file().parent_path() / "readers")};
  // The folder itself is made with the first token.
  if (!exists(absolute(options.readers).lexically_normal().parent_path())) {
    Fail("{}: readers: there is no {}; if you have moved that folder, correct the path",
         settings.file().string(), options.readers.string());
  }
  options.predecessor = serving::LoadPredecessor<Options>(settings, options.task);
  return options;
}

}  // namespace penrose::collector
