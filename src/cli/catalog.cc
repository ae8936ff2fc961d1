#include "cli/commands.h"
#include "cli/output.h"
#include "cli/task_options.h"
#include "cli/traces.h"
#include "common/base/json.h"
#include "common/base/text.h"
#include "fleet/roles/agent/identify.h"
#include "fleet/roles/collector/aggregator_client.h"
#include "fleet/roles/collector/catalog_table.h"

namespace penrose::cli {
namespace {

// The collector's catalog, opened for one command.
class Catalog {
 public:
  explicit Catalog(const std::string& dir)
      : options_(collector::Options::Load(dir)), store_(options_.database, options_.task.id()) {}

  const protocol::Task& task() const { return options_.task; }
  collector::Store& store() { return store_; }

  // The change is stored either way, so a failure here is only a warning.
  bool Publish() {
    try {
      collector::AggregatorClient(options_, store_).PublishCatalog();
      return true;
    } catch (const Error& error) {
      Warn(fmt::format("the change is saved, and `penrose collector` will pass it on: {}",
                       error.what()));
      return false;
    }
  }

 private:
  collector::Options options_;
  collector::Store store_;
};

struct CatalogArguments {
  std::string dir = ".";
  bool json = false;

  void DeclareShared(Command command) {
    command.DirOption(dir, "The collector's folder, or the one that `penrose init` made");
    command.JsonFlag(json);
  }
};

struct Add : CatalogArguments {
  std::string name;
  std::vector<std::string> traces;

  void Declare(Command command) {
    command.Argument("NAME", name, "The application's name, new or known");
    command.Arguments("TRACE", traces, true, "Its traces: one for each phase or variant");
    DeclareShared(command);
  }

  void Run() const {
    ParseOption("NAME", [&] { collector::ValidateName(name); });
    Catalog catalog(dir);
    const std::vector<agent::Recording> recordings =
        ReadAndWarn(traces, catalog.task().parameters());
    agent::RequireKernels(recordings);
    const std::vector<std::string> overlaps = agent::DescribeOverlaps(
        recordings, {catalog.store().Catalog(), catalog.store().Names()}, name);
    std::vector<profile::Fingerprint> fingerprints;
    fingerprints.reserve(recordings.size());
    for (const agent::Recording& recording : recordings)
      fingerprints.push_back(recording.observation.fingerprint);
    SystemRandom random;
    catalog.store().AddFingerprints(name, fingerprints, random);
    for (const std::string& overlap : overlaps) Warn(overlap);
    const bool published = catalog.Publish();
    Write(json ? ToText({{"name", name}, {"traces", recordings.size()}, {"published", published}})
               : fmt::format(
                     "Added {} to \"{}\". A period that already has reports keeps its catalog.\n",
                     Count(std::ssize(recordings), "trace"), name));
  }
};

struct List : CatalogArguments {
  void Declare(Command command) { DeclareShared(command); }

  void Run() const {
    const std::vector<collector::Application> applications = Catalog(dir).store().Applications();
    const auto table = collector::CatalogTable();
    if (json) {
      Write(ToText({{"applications", table.ToJson(applications)}}));
    } else if (applications.empty()) {
      Write("The catalog is empty.\n");
    } else {
      Write(table.ToText(applications));
    }
  }
};

struct Rename : CatalogArguments {
  std::string name;
  std::string new_name;

  void Declare(Command command) {
    command.Argument("NAME", name, "Its present name, such as app-3f2a9c0d51e7");
    command.Argument("NEW_NAME", new_name, "A name in use joins the two");
    DeclareShared(command);
  }

  void Run() const {
    ParseOption("NEW_NAME", [&] { collector::ValidateName(new_name); });
    Catalog(dir).store().Rename(name, new_name);
    Write(json ? ToText({{"name", new_name}})
               : fmt::format("\"{}\" is now \"{}\", in past results too.\n", name, new_name));
  }
};

struct Remove : CatalogArguments {
  std::string name;

  void Declare(Command command) {
    command.Argument("NAME", name, "The application's name");
    DeclareShared(command);
  }

  void Run() const {
    Catalog catalog(dir);
    const int64_t removed = catalog.store().RemoveFingerprints(name);
    const bool published = catalog.Publish();
    Write(json ? ToText({{"name", name}, {"fingerprints", removed}, {"published", published}})
               : fmt::format("Removed {} of \"{}\". Past results keep the name.\n",
                             Count(removed, "fingerprint"), name));
  }
};

}  // namespace

void AddCatalog(Command root) {
  const Command catalog = root.AddGroup("catalog", "Name applications");
  catalog.Add<Add>("add", "Name the application of some traces");
  catalog.Add<List>("list", "List the named and the discovered applications");
  catalog.Add<Rename>("rename", "Rename an application, or name a discovered one");
  catalog.Add<Remove>("remove", "Remove the fingerprints that were added under a name");
}

}  // namespace penrose::cli
