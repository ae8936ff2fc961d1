#include <gtest/gtest.h>

#include <numeric>

#include "fleet/profile/clustering.h"
#include "fleet/profile/fingerprint_index.h"
#include "fleet/profile/grams.h"
#include "support/keys.h"

namespace penrose::profile {
namespace {

using test::Altered;
using test::FingerprintOf;
using Tokens = std::vector<uint64_t>;

// The kernels first, first + 1, ..., repeated.
Tokens Loop(uint64_t first, size_t kernels, size_t launches) {
  Tokens tokens(launches);
  for (size_t i = 0; i < launches; ++i)
    tokens[i] = TokenByName({.identity = std::to_string(first + (i % kernels))}).value;
  return tokens;
}

Fingerprint Of(const std::vector<Tokens>& runs, uint64_t seed = 0) {
  GramCounts counts(1);
  for (const Tokens& run : runs) {
    GramSequence sequence(counts);
    for (const uint64_t token : run) sequence.Add({token});
    sequence.Finish();
  }
  return counts.ToFingerprint(seed);
}

// Stored catalogs depend on this value. A change needs a new version.
TEST(Fingerprint, VersionOneIsPinned) {
  EXPECT_EQ(ToHex(crypto::Sha256(Of({Loop(0, 7, 100), Loop(9, 2, 2)}, 5).Encode())),
            "1f33afaf40636a86058cb3b0a4820899d9c5ea979bdf4ce25b235c264bcc2774");
}

TEST(Fingerprint, AgreementEstimatesTheJaccardIndex) {
  // 60 of 140 equally frequent 3-grams are shared.
  size_t agreement = 0;
  for (uint64_t seed = 0; seed < 40; ++seed) {
    agreement += Of({Loop(0, 1000, 102)}, seed).Agreement(Of({Loop(40, 1000, 102)}, seed));
  }
  EXPECT_NEAR(static_cast<double>(agreement) / 40 / Fingerprint::kPositions, 60.0 / 140, 0.015);
}

TEST(Fingerprint, LengthDoesNotMatterButOrderAndSeedDo) {
  const Fingerprint loop = Of({Loop(0, 20, 2000)});
  EXPECT_GT(loop.Agreement(Of({Loop(0, 20, 200)})), 240);
  Tokens backwards = Loop(0, 20, 2000);
  std::ranges::reverse(backwards);
  EXPECT_LT(loop.Agreement(Of({backwards})), 3);
  EXPECT_LT(loop.Agreement(Of({Loop(0, 20, 2000)}, 1)), 3);
  EXPECT_EQ(Of({Loop(0, 1, 1)}), Of({Loop(0, 1, 500)}));
  EXPECT_EQ(Of({Loop(0, 2, 2)}), Of({Loop(0, 2, 500)}));
  EXPECT_EQ(Of({}), Fingerprint::Idle());
}

TEST(Fingerprint, ShortWindowsAddUpToTheProgram) {
  const Tokens whole = Loop(0, 200, 20000);
  std::vector<Tokens> windows;
  for (size_t start = 0; start + 30 < whole.size(); start += 373)
    windows.emplace_back(&whole[start], &whole[start + 30]);
  EXPECT_LT(Of({whole}).Agreement(Of({windows[0]})), 64);
  EXPECT_GT(Of({whole}).Agreement(Of(windows)), 220);
}

TEST(Fingerprint, OneOffKernelsFadeBesideTheSteadyState) {
  // As a set, the steady state would be a sixth of the whole.
  EXPECT_GT(Of({Loop(0, 40, 4000)}).Agreement(Of({Loop(500, 200, 200), Loop(0, 40, 4000)})), 200);
}

TEST(FingerprintIndex, FindsTheBestMatchFromTheThresholdUp) {
  FingerprintIndex index;
  for (uint64_t i = 0; i < 500; ++i) index.Add(FingerprintOf(i));
  EXPECT_EQ(index.Find(Altered(FingerprintOf(7), 0, 128)), 7);
  EXPECT_EQ(index.Find(Altered(FingerprintOf(7), 0, 129)), std::nullopt);
  index.Add(Altered(FingerprintOf(7), 0, 60));
  index.Add(FingerprintOf(7));
  EXPECT_EQ(index.Find(Altered(FingerprintOf(7), 0, 50)), 500);
  EXPECT_EQ(index.Find(FingerprintOf(7)), 7);
}

TEST(Clustering, NoisyRunsGroupWhateverTheirOrder) {
  std::vector<Sighting> sightings;
  for (uint64_t i = 0; i < 200; ++i) sightings.push_back({Altered(FingerprintOf(i % 4), i, 60)});
  for (int round = 0; round < 2; ++round) {
    std::ranges::reverse(sightings);
    std::vector<Fingerprint> centres;
    for (const Cluster& cluster : ClusterFingerprints(sightings)) {
      EXPECT_EQ(cluster.reports, 50);
      centres.push_back(cluster.centre);
    }
    // The centres are the undisturbed programs, which no single run showed.
    EXPECT_TRUE(std::ranges::is_permutation(
        centres,
        std::vector{FingerprintOf(0), FingerprintOf(1), FingerprintOf(2), FingerprintOf(3)}));
  }
}

TEST(Clustering, AChainOfResemblancesDoesNotJoinItsEnds) {
  std::vector<Sighting> chain;
  for (size_t step = 0; step <= 4; ++step)
    chain.push_back({Altered(FingerprintOf(1), 0, 64 * step)});
  for (const Cluster& cluster : ClusterFingerprints(chain)) {
    for (const size_t member : cluster.members) {
      EXPECT_GE(chain[member].fingerprint.Agreement(cluster.centre),
                Fingerprint::kMatchingPositions);
    }
  }
}

}  // namespace
}  // namespace penrose::profile
