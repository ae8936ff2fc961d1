#include "fleet/deployment/inheritance.h"

#include "common/base/text.h"
#include "common/db/damage.h"
#include "fleet/roles/agent/options.h"
#include "fleet/roles/aggregator/options.h"
#include "fleet/roles/aggregator/store.h"
#include "fleet/roles/collector/options.h"
#include "fleet/roles/collector/store.h"
#include "fleet/roles/issuer/options.h"
#include "fleet/roles/issuer/store.h"

namespace penrose::deployment {
namespace {

constexpr std::string_view kNoDatabase = "nothing: the old folder has no database";

template <typename Options>
std::pair<Options, Options> LoadBoth(const Path& old_folder, const Path& new_folder) {
  std::pair both(Options::Load(old_folder), Options::Load(new_folder));
  const protocol::Task& before = both.first.task;
  const protocol::Task& after = both.second.task;
  if (before.id() == after.id()) Fail("both folders are of one task");
  if (before.parameters().fingerprint_seed != after.parameters().fingerprint_seed) {
    Fail("task {} does not succeed task {}; make one that does with `penrose init --succeeds`",
         protocol::ShortId(after.id()), protocol::ShortId(before.id()));
  }
  return both;
}

bool KeepsFingerprints(const protocol::Task& before, const protocol::Task& after) {
  return before.layout().fingerprint_version() == after.layout().fingerprint_version();
}

std::string InheritEnrolments(const Path& old_folder, const Path& new_folder, const Clock&) {
  const auto [before, after] = LoadBoth<issuer::Options>(old_folder, new_folder);
  if (!db::DatabaseExists(before.database)) return std::string(kNoDatabase);
  issuer::Store old_store(before.database, before.task.id());
  return Count(issuer::Store(after.database, after.task.id()).Inherit(old_store), "enrolment");
}

std::string InheritDiscoveries(const Path& old_folder, const Path& new_folder, const Clock& clock) {
  const auto [before, after] = LoadBoth<aggregator::Options>(old_folder, new_folder);
  if (!KeepsFingerprints(before.task, after.task))
    return "nothing: the new task has another fingerprint, and discovers applications anew";
  const TemporaryFolder scratch(absolute(after.storage.release_mark).parent_path());
  aggregator::Store old_store(
      OpenUnchanged(aggregator::StoreFormat(), before.storage.database, before.task.id(), scratch),
      clock);
  return Count(aggregator::Store(after.storage.database, after.task.id(), clock)
                   .InheritDiscovered(old_store, after.task.OpenPeriod(clock.Now())),
               "discovered application");
}

std::string InheritResults(const Path& old_folder, const Path& new_folder, const Clock&) {
  const auto [before, after] = LoadBoth<collector::Options>(old_folder, new_folder);
  if (!db::DatabaseExists(before.database)) return std::string(kNoDatabase);
  collector::Store old_store(before.database, before.task.id());
  collector::Store store(after.database, after.task.id());
  const bool keeps_fingerprints = KeepsFingerprints(before.task, after.task);
  std::string names = Count(store.InheritCatalog(old_store, keeps_fingerprints), "catalog change");
  if (!keeps_fingerprints)
    names +=
        " (names only: the new task has another fingerprint, so run `penrose catalog add` again)";
  if (before.task.parameters() != after.task.parameters())
    return names + "; the tasks' parameters differ, so earlier results stay in the old folder";
  return fmt::format("{} and the results of {}", names,
                     Count(store.InheritResults(old_store), "period"));
}

std::string InheritEnrolmentKey(const Path& old_folder, const Path& new_folder, const Clock&) {
  const auto [before, after] = LoadBoth<agent::Options>(old_folder, new_folder);
  if (after.enrolment_key.empty() || exists(after.enrolment_key) || !exists(before.enrolment_key))
    return "nothing";
  WriteSecretKey(after.enrolment_key, before.ReadEnrolmentKey().view());
  return "its enrolment key";
}

bool HoldsRole(const Path& folder, std::string_view role) {
  const std::string settings = fmt::format("{}.toml", role);
  return exists(folder / settings) || exists(folder / role / settings);
}

}  // namespace

protocol::Task LoadTaskAt(const Path& location) {
  if (!is_directory(location)) return protocol::LoadTask(location);
  return protocol::LoadTask(is_directory(location / "operator") ? location / "operator/task.json"
                                                                : location / "task.json");
}

std::vector<std::string> Inherit(const Path& old_folder, const Path& new_folder,
                                 const Clock& clock) {
  std::vector<std::string> outcomes;
  for (const auto& [role, inherit] :
       {std::pair("issuer", &InheritEnrolments), std::pair("aggregator", &InheritDiscoveries),
        std::pair("collector", &InheritResults), std::pair("agent", &InheritEnrolmentKey)}) {
    if (HoldsRole(old_folder, role) && HoldsRole(new_folder, role)) {
      outcomes.push_back(
          fmt::format("The {} took over {}.", role, inherit(old_folder, new_folder, clock)));
    }
  }
  if (outcomes.empty()) {
    Fail("{} and {} are not folders of the same role, nor both made by `penrose init`",
         old_folder.string(), new_folder.string());
  }
  return outcomes;
}

}  // namespace penrose::deployment
