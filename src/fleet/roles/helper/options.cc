#include "fleet/roles/helper/options.h"

#include "fleet/protocol/directory.h"

namespace penrose::helper {

Options Options::Load(const Path& location) {
  const Settings settings = Settings::Load(
      location, "helper",
      net::ServerOptions::KeysAnd({"task", "predecessor", "directory", "database", "release_mark",
                                   "private_key", "aggregator_token_sha256", "issuer_url",
                                   "issuer_certificate"}));
  protocol::Task task = protocol::LoadTask(settings.File("task"));
  const Path key_file = settings.File("private_key");
  const crypto::HpkeKeyPair key(ReadSecretKey(key_file, crypto::kHpkeKeyBytes));
  if (key.public_key() != task.helper_key())
    Fail("{}: this is the wrong private key: the task has another helper, or none",
         key_file.string());
  const protocol::Directory directory = protocol::LoadDirectory(task, settings.File("directory"));
  Options options{net::ServerOptions::From(settings),
                  std::move(task),
                  storage::Place::From(settings, "helper"),
                  key,
                  tokens::BearerGuard::From(settings, "aggregator"),
                  directory.issuer,
                  directory.issuer ? net::Peer::From(settings, "issuer") : net::Peer()};
  options.predecessor = serving::LoadPredecessor<Options>(settings, options.task);
  return options;
}

}  // namespace penrose::helper
