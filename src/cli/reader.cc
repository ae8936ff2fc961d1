#include "cli/commands.h"
#include "cli/output.h"
#include "common/base/json.h"
#include "fleet/roles/collector/options.h"
#include "fleet/roles/collector/readers.h"

namespace penrose::cli {
namespace {

// What each of the commands takes.
struct ReaderArguments {
  std::string dir = ".";
  bool json = false;

  void Declare(Command command) {
    command.DirOption(dir, "The collector's folder, or the one that `penrose init` made");
    command.JsonFlag(json);
  }

  collector::Readers Open() const {
    return collector::Readers(collector::Options::Load(dir).readers);
  }
};

struct NamedReader : ReaderArguments {
  std::string name;

  void Declare(Command command) {
    command.Argument("NAME", name, "The person or program that holds the token");
    ReaderArguments::Declare(command);
  }
};

struct AdmitReader : NamedReader {
  void Run() const {
    SystemRandom random;
    const std::string token = Open().Add(name, random);
    Write(json ? ToText({{"name", name}, {"token", token}}) : token + "\n");
    if (!json) Note(fmt::format("That is the token of {}. It cannot be shown again.", name));
  }
};

struct RevokeReader : NamedReader {
  void Run() const {
    Open().Revoke(name);
    Write(json ? ToText({{"name", name}, {"revoked", true}})
               : fmt::format("The token of {} is revoked.\n", name));
  }
};

struct ListReaders : ReaderArguments {
  void Run() const {
    Json readers = Json::array();
    std::string text;
    for (const std::string& name : Open().Names()) {
      readers.push_back({{"name", name}});
      text += name + "\n";
    }
    if (text.empty()) text = "Nobody has a read token.\n";
    Write(json ? ToText({{"readers", readers}}) : text);
  }
};

}  // namespace

void AddReader(Command root) {
  const Command group = root.AddGroup("reader", "Say who may read the collector's results");
  group.Add<AdmitReader>("add", "Make a named read token, and show it once");
  group.Add<ListReaders>("list", "Show who has a read token");
  group.Add<RevokeReader>("revoke", "Refuse a reader's token from now on");
}

}  // namespace penrose::cli
