#include "fleet/roles/agent/identify.h"

#include "support/fixtures.h"
#include "support/keys.h"

namespace penrose::agent {
namespace {

Recording RecordingOfApplication(const Path& path, uint64_t application) {
  return {path, {.fingerprint = test::FingerprintOf(application)}};
}

NamedCatalog CatalogWithTrain() { return {{{{1}, test::FingerprintOf(1)}}, {{{1}, "train"}}}; }

TEST(Identify, TakesTheCatalogFirstAndNeverReusesItsNames) {
  const Recording empty{"empty.json", {.fingerprint = profile::Fingerprint::Idle()}};
  const Identification found =
      Identify({RecordingOfApplication("a/train.pt.trace.json.gz", 2), empty,
                RecordingOfApplication("b.json", 1), RecordingOfApplication("c.json", 2)},
               CatalogWithTrain());
  EXPECT_EQ(IdentificationToText(found),
            "train (in the catalog)\n  b.json\ntrain (2)\n  a/train.pt.trace.json.gz\n  c.json\n");
  EXPECT_THAT(found.without_kernels, testing::ElementsAre("empty.json"));
  EXPECT_ERROR(Identify({empty}, {}), "empty.json: the trace holds no GPU kernels");
}

TEST(Identify, WarnsOnlyOfAMatchWithAnotherName) {
  const std::array recordings = {RecordingOfApplication("a.json", 1),
                                 RecordingOfApplication("b.json", 2)};
  EXPECT_THAT(DescribeOverlaps(recordings, CatalogWithTrain(), "train"), testing::IsEmpty());
  EXPECT_THAT(DescribeOverlaps(recordings, CatalogWithTrain(), "serve"),
              testing::ElementsAre(testing::StartsWith(R"(a.json also matches "train")")));
}

}  // namespace
}  // namespace penrose::agent
