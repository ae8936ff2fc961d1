#include "fleet/profile/clustering.h"
#include "fleet/profile/observer.h"
#include "support/fixtures.h"
#include "trace/importers/reader.h"
#include "trace/model/summary.h"

namespace penrose::profile {
namespace {

Path TracePath(const test::TsvRow& row) { return test::SharedFolder() / "traces" / row.at("file"); }

// Files with the same key are runs of one program on one kind of GPU. Empty for the rest.
std::string RunKey(const test::TsvRow& row) {
  const std::string& file = row.at("file");
  for (const char* part : {"dlrm-rank", "tbplugin-run", "hta-alexnet", "nsysai-mfu"}) {
    if (file.find(part) != std::string::npos) return part;
  }
  return file.find("-cco") != std::string::npos ? row.at("application") : "";
}

// Under several seeds, since every task draws its own.
TEST(RealTraces, RunsOfOneProgramGroupAndDifferentApplicationsDoNot) {
  SKIP_WITHOUT_SHARED_FOLDER();
  std::vector<test::TsvRow> rows = test::ReadManifest();
  std::erase_if(rows, [](const test::TsvRow& row) { return row.at("kernels") == "0"; });
  std::vector<std::vector<Sighting>> by_seed(10);
  for (const test::TsvRow& row : rows) {
    Observer observer(Layout::Compact());
    trace::ReadTrace(TracePath(row), observer);
    const GramCounts grams = observer.CountGrams();
    for (size_t seed = 0; seed < by_seed.size(); ++seed)
      by_seed[seed].push_back({grams.ToFingerprint(seed)});
  }
  for (const std::vector<Sighting>& sightings : by_seed) {
    std::map<std::string, size_t> first_member_by_key;
    for (const Cluster& cluster : ClusterFingerprints(sightings)) {
      const size_t first = cluster.members[0];
      for (const size_t member : cluster.members) {
        SCOPED_TRACE(rows[member].at("file"));
        EXPECT_EQ(rows[member].at("application"), rows[first].at("application"));
        const std::string key = RunKey(rows[member]);
        EXPECT_TRUE(key.empty() || first_member_by_key.emplace(key, first).first->second == first);
      }
    }
    EXPECT_GE(first_member_by_key.size(), 12);
  }
}

TEST(RealTraces, AProgramIsOneApplicationOnEitherVendorsGpuAndFewOthersMerge) {
  SKIP_WITHOUT_SHARED_FOLDER();
  std::vector<test::TsvRow> rows = test::ReadManifest();
  std::erase_if(rows, [](const test::TsvRow& row) { return row.at("kernels") == "0"; });
  std::vector<Sighting> sightings;
  std::set<std::string> applications;
  for (const test::TsvRow& row : rows) {
    Observer observer(Layout::Standard());
    trace::ReadTrace(TracePath(row), observer);
    sightings.push_back({observer.Finish(0).fingerprint});
    applications.insert(row.at("application"));
  }
  std::map<std::string, std::set<size_t>> clusters_of;
  std::set<std::pair<std::string, std::string>> merged;
  for (const Cluster& cluster : ClusterFingerprints(sightings)) {
    for (const size_t member : cluster.members) {
      const std::string& own = rows[member].at("application");
      for (const std::string& key : {own, RunKey(rows[member])})
        clusters_of[key].insert(cluster.members[0]);
      for (const size_t other : cluster.members) {
        if (own < rows[other].at("application")) merged.emplace(own, rows[other].at("application"));
      }
    }
  }
  for (const char* key :
       {"qwen1.5-0.5b", "vit-falconsai", "bert-small", "dlrm-rank", "tbplugin-run"})
    EXPECT_EQ(clusters_of[key].size(), 1) << key;
  EXPECT_NE(clusters_of["bert-small"], clusters_of["vit-falconsai"]);
  EXPECT_LE(500 * merged.size(), applications.size() * (applications.size() - 1) / 2)
      << testing::PrintToString(merged);
}

TEST(RealTraces, NineTenthsOfDeepLearningKernelTimeHasAClass) {
  SKIP_WITHOUT_SHARED_FOLDER();
  for (const test::TsvRow& row : test::ReadManifest()) {
    if (!row.at("file").starts_with("kineto/") && !row.at("file").starts_with("nsys-sqlite/"))
      continue;
    trace::Summary summary;
    trace::ReadTrace(TracePath(row), summary);
    int64_t other_ns = 0;
    for (size_t id = 0; id < summary.names().size(); ++id) {
      if (trace::Classify(trace::ParseKernelName(summary.names()[id])) ==
          trace::KernelClass::kOther)
        other_ns += summary.by_name()[id].duration_ns;
    }
    EXPECT_LE(10 * other_ns, summary.kernel_ns().value_or(0)) << row.at("file");
  }
}

}  // namespace
}  // namespace penrose::profile
