#include "fleet/profile/clustering.h"
#include "fleet/profile/observer.h"
#include "support/fixtures.h"
#include "trace/importers/reader.h"
#include "trace/model/fan_out.h"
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

struct RealTrace {
  test::TsvRow row;
  GramCounts version_1;
  Fingerprint version_2;
  // By the word rules of version 1.
  int64_t unclassified_ns = 0;
  int64_t kernel_ns = 0;
};

RealTrace Read(const test::TsvRow& row) {
  Observer first(Layout::Compact());
  Observer second(Layout::Standard());
  trace::Summary summary;
  trace::FanOut sinks({&first, &second, &summary});
  trace::ReadTrace(TracePath(row), sinks);
  RealTrace real{row, first.CountGrams(), second.Finish(0).fingerprint, 0,
                 summary.kernel_ns().value_or(0)};
  for (size_t id = 0; id < summary.names().size(); ++id) {
    if (trace::Classify(trace::ParseKernelName(summary.names()[id])) == trace::KernelClass::kOther)
      real.unclassified_ns += summary.by_name()[id].duration_ns;
  }
  return real;
}

// Those with kernels. Reading them takes most of this room's time, so it is done once.
const std::vector<RealTrace>& AllRealTraces() {
  static const std::vector<RealTrace> traces = [] {
    std::vector<RealTrace> all;
    for (const test::TsvRow& row : test::ReadManifest()) {
      if (row.at("kernels") != "0") all.push_back(Read(row));
    }
    return all;
  }();
  return traces;
}

// Under several seeds, since every task draws its own.
TEST(RealTraces, RunsOfOneProgramGroupAndDifferentApplicationsDoNot) {
  SKIP_WITHOUT_SHARED_FOLDER();
  const std::vector<RealTrace>& traces = AllRealTraces();
  std::vector<std::vector<Sighting>> by_seed(10);
  for (const RealTrace& real : traces) {
    for (size_t seed = 0; seed < by_seed.size(); ++seed)
      by_seed[seed].push_back({real.version_1.ToFingerprint(seed)});
  }
  for (const std::vector<Sighting>& sightings : by_seed) {
    std::map<std::string, size_t> first_member_by_key;
    for (const Cluster& cluster : ClusterFingerprints(sightings)) {
      const size_t first = cluster.members[0];
      for (const size_t member : cluster.members) {
        SCOPED_TRACE(traces[member].row.at("file"));
        EXPECT_EQ(traces[member].row.at("application"), traces[first].row.at("application"));
        const std::string key = RunKey(traces[member].row);
        EXPECT_TRUE(key.empty() || first_member_by_key.emplace(key, first).first->second == first);
      }
    }
    EXPECT_GE(first_member_by_key.size(), 12);
  }
}

TEST(RealTraces, AProgramIsOneApplicationOnEitherVendorsGpuAndFewOthersMerge) {
  SKIP_WITHOUT_SHARED_FOLDER();
  const std::vector<RealTrace>& traces = AllRealTraces();
  std::vector<Sighting> sightings;
  std::set<std::string> applications;
  for (const RealTrace& real : traces) {
    sightings.push_back({real.version_2});
    applications.insert(real.row.at("application"));
  }
  std::map<std::string, std::set<size_t>> clusters_of;
  std::set<std::pair<std::string, std::string>> merged;
  for (const Cluster& cluster : ClusterFingerprints(sightings)) {
    for (const size_t member : cluster.members) {
      const std::string& own = traces[member].row.at("application");
      for (const std::string& key : {own, RunKey(traces[member].row)})
        clusters_of[key].insert(cluster.members[0]);
      for (const size_t other : cluster.members) {
        if (own < traces[other].row.at("application"))
          merged.emplace(own, traces[other].row.at("application"));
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
  for (const RealTrace& real : AllRealTraces()) {
    const std::string& file = real.row.at("file");
    if (!file.starts_with("kineto/") && !file.starts_with("nsys-sqlite/")) continue;
    EXPECT_LE(10 * real.unclassified_ns, real.kernel_ns) << file;
  }
}

}  // namespace
}  // namespace penrose::profile
