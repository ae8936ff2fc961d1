#include "cli/commands.h"
#include "cli/output.h"
#include "cli/traces.h"
#include "common/base/json.h"
#include "common/base/text.h"
#include "fleet/privacy/cohorts.h"
#include "fleet/roles/collector/options.h"
#include "fleet/roles/collector/store.h"

namespace penrose::cli {
namespace {

struct Group {
  std::string name;
  bool in_catalog = false;
  std::vector<std::string> files;
};

// Returns a group for each catalog name that matches, and removes its recordings.
std::vector<Group> TakeNamed(const collector::Options& options,
                             std::vector<agent::Recording>& recordings, ApplicationNamer& namer) {
  collector::Store store(options.database, options.task.id());
  const auto names = store.Names();
  for (const auto& [id, name] : names) namer.Reserve(name);
  const privacy::CatalogMatcher matcher(store.Catalog(), {});
  std::vector<Group> groups;
  std::erase_if(recordings, [&](const agent::Recording& recording) {
    const auto match = matcher.Match(recording.observation.fingerprint);
    if (!match || !recording.has_kernels()) return false;
    const std::string& name = names.at(*match);
    if (std::ranges::count(groups, name, &Group::name) == 0) groups.push_back({name, true});
    std::ranges::find(groups, name, &Group::name)->files.push_back(recording.path);
    return true;
  });
  return groups;
}

void PrintJson(const std::vector<Group>& groups, const std::vector<std::string>& without_kernels) {
  Json json = {{"applications", Json::array()}, {"without_kernels", without_kernels}};
  for (const Group& group : groups) {
    json["applications"].push_back(
        {{"name", group.name}, {"files", group.files}, {"in_catalog", group.in_catalog}});
  }
  Write(ToText(json));
}

struct Identify {
  std::vector<std::string> traces;
  std::string dir;
  bool json = false;

  void Declare(Command command) {
    command.Arguments("TRACE", traces, true, kTracesHelp);
    command.Option("--dir", "DIR", dir,
                   "Match against the catalog in this collector's folder first");
    command.JsonFlag(json);
  }

  void Run() const {
    std::optional<collector::Options> options;
    if (!dir.empty()) options = collector::Options::Load(dir);
    std::vector<agent::Recording> recordings =
        ReadRecordings(traces, options ? options->task.parameters() : protocol::TaskParameters());
    const std::vector<std::string> without_kernels =
        WarnWithoutKernels(recordings, "it is in no group");

    ApplicationNamer namer;
    std::vector<Group> groups =
        options ? TakeNamed(*options, recordings, namer) : std::vector<Group>();
    for (const std::vector<size_t>& members : GroupRecordings(recordings)) {
      Group& group = groups.emplace_back(Group{namer.NameAfter(recordings[members[0]].path)});
      for (const size_t member : members) group.files.push_back(recordings[member].path);
    }
    if (json) {
      PrintJson(groups, without_kernels);
      return;
    }
    for (const Group& group : groups) {
      Print("{}{}\n", group.name, group.in_catalog ? " (in the catalog)" : "");
      for (const std::string& file : group.files) Print("  {}\n", Printable(file));
    }
  }
};

}  // namespace

void AddIdentify(Command root) {
  root.Add<Identify>("identify", "Group traces by application, as the aggregator would");
}

}  // namespace penrose::cli
