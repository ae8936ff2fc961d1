#include "fleet/profile/layout.h"

#include <numeric>

#include "fleet/profile/tally.h"
#include "support/fixtures.h"

namespace penrose::profile {
namespace {

const Histogram kExtra = {Measure::kGap, Availability::kSomeTraces,
                          "gap",         "Gap",
                          "launches",    {.unit = "ns", .edges = {0, 10, 100}}};

Layout CompactWith(const Histogram& histogram, int64_t mass = 100) {
  std::vector<Histogram> histograms = Layout::Compact().histograms();
  histograms.push_back(histogram);
  return {"custom", 1, mass, histograms};
}

TEST(Layout, ANewOneIsOnlyData) {
  const Layout layout = CompactWith(kExtra);
  Tally tally(layout);
  tally.Add(Measure::kGap, 5, 1);
  tally.Add(Measure::kGap, 50, 3);
  tally.Add(Measure::kPower, 50, 1);
  const Profile profile = tally.Finish();
  const Histogram& gap = layout.Named("gap");
  EXPECT_EQ(gap.offset, Layout::Compact().slots());
  EXPECT_THAT(gap.In(profile), testing::ElementsAre(25, 75));
  EXPECT_EQ(std::accumulate(profile.begin(), profile.end(), int64_t{0}), layout.mass());
  EXPECT_EQ(gap.ToReports(75), 0.75);
  EXPECT_EQ(layout.Budget(), 8);
}

TEST(Layout, AMistakeInItsDefinitionIsNamed) {
  Histogram changed = kExtra;
  changed.name = "dram";
  EXPECT_ERROR(CompactWith(changed), "\"dram\" needs a name and a Measure of its own");
  changed = kExtra;
  changed.measure = Measure::kDram;
  EXPECT_ERROR(CompactWith(changed), "\"gap\" needs a name and a Measure of its own");
  changed = kExtra;
  changed.axis = {};
  EXPECT_ERROR(CompactWith(changed), "\"gap\" has no bins");
  EXPECT_ERROR(CompactWith(kExtra, Layout::kMaxMass + 1), "the mass 65537");
  EXPECT_ERROR(Layout("bare", 1, 100, {kExtra}), "no histogram \"activity\"");
}

TEST(Layout, EachIsFoundByItsNameAndVersion) {
  for (const Layout& layout : Layout::All()) {
    EXPECT_EQ(&Layout::Find(layout.name(), layout.version()), &layout);
    EXPECT_GE(Layout::Find(layout.name()).version(), layout.version());
  }
  EXPECT_ERROR(Layout::Find("wide"),
               "this program has standard (version 1), full (version 1), compact (version 1)");
}

}  // namespace
}  // namespace penrose::profile
