#include "tee/calibration.h"

#include "tee/cipher_speed.h"
#include "tee/leave_one_out.h"
#include "tee/made_trace_test.h"

namespace penrose::tee {
namespace {

// With `scale` 1: a launch gains 9 us and a call 30; half a mebibyte is staged at 5 GB/s and the
// rest goes at 4 GB/s; a ring's step gains 10 us and a nanosecond a byte.
Workload RunWithCosts(double scale) {
  MadeTrace trace;
  trace.Kernel(0, 100).Kernel(1, 100).Kernel(1, 2).Kernel(4 + (9 * scale), 2);
  trace.Kernel(10 + (39 * scale), 2, 1);
  for (const int64_t bytes : {1 << 18, 1 << 20, 1 << 22, 1 << 24}) {
    const auto staged = static_cast<double>(std::min<int64_t>(bytes, 1 << 19));
    const double duration =
        (staged / 50'000) + ((static_cast<double>(bytes) - staged) / 4000 * scale);
    trace.Copy(10 + (scale * (9 + (staged / 5000))), duration, "HtoD", "Pinned -> Device", bytes);
    trace.Kernel(10 + (39 * scale), 2);
  }
  for (const int floats : {1000, 9000})
    trace.AllReduce(1, 50 + (scale * (20 + (0.004 * floats))), floats, 2);
  return trace.Read();
}

TEST(TeeCalibrate, RecoversTheCostsThatMadeAPair) {
  const std::vector<Pair> pairs = {{RunWithCosts(0), RunWithCosts(1)}};
  const Preset base = LoadPreset("b300");
  const Preset fitted = FitToPairs(pairs, base);
  EXPECT_NEAR(fitted.launch_ns, 9000, 2);
  EXPECT_NEAR(fitted.call_ns, 30'000, 2);
  EXPECT_EQ(fitted.to_device.staged_bytes, 1 << 19);
  EXPECT_NEAR(fitted.to_device.ns_per_byte, 0.25, 1e-4);
  EXPECT_NEAR(fitted.to_device.staging_ns_per_byte, 0.2, 1e-4);
  EXPECT_NEAR(fitted.ring.seal.fixed_ns + fitted.ring.open.fixed_ns, 10'000, 2);
  EXPECT_NEAR(fitted.ring.seal.ns_per_byte + fitted.ring.open.ns_per_byte, 1, 1e-4);
  EXPECT_EQ(fitted.to_host.ns_per_byte, base.to_host.ns_per_byte);
  EXPECT_THAT(fitted.sources[Preset::kCopies], testing::HasSubstr("The rest is from b300"));
}

TEST(TeeCalibrate, CopiesOfOneSizeLeaveTheBasesStaging) {
  const auto copying = [](double time) {
    return MadeTrace().Copy(0, time, "HtoD", "Pinned -> Device", 1 << 26).Read();
  };
  const Preset base = LoadPreset("h100");
  const CopyCosts fitted =
      FitToPairs(std::vector<Pair>{{copying(1000), copying(9000)}}, base).to_device;
  EXPECT_EQ(fitted.staged_bytes, base.to_device.staged_bytes);
  EXPECT_EQ(fitted.link_ns_per_byte, base.to_device.link_ns_per_byte);
  EXPECT_NEAR(fitted.DurationNs(1 << 26, 0), 9e6, 1);
}

TEST(TeeCalibrate, APairThatIsLeftOutHasNoSayInItsPrediction) {
  const std::vector<Pair> pairs = {
      {RunWithCosts(0), RunWithCosts(1)},
      {MadeTrace().Kernel(0, 9).Read(), MadeTrace().Kernel(0, 9).Read()}};
  const PairError row = LeaveOneOut(pairs, LoadPreset("h100")).pairs.at(0);
  EXPECT_EQ(row.predicted.span_ns, pairs[0].off().totals.span_ns);
  EXPECT_LT(row.span_error.value_or(0), -0.5);
}

TEST(TeeCalibrate, RunsOfDifferentProgramsAreUnfit) {
  EXPECT_EQ(WhyUnfit({RunWithCosts(0), RunWithCosts(1)}), "");
  EXPECT_THAT(WhyUnfit({RunWithCosts(0), MadeTrace().Kernel(0, 9).Read()}),
              testing::HasSubstr("differs"));
  EXPECT_THAT(WhyUnfit({MadeTrace().Kernel(0, 9).Read(), RunWithCosts(0)}),
              testing::HasSubstr("differs"));
}

TEST(TeeCalibrate, TheCipherSetsOnlyRates) {
  const Preset base = LoadPreset("h200");
  const Preset fitted = FitToCipher(base);
  EXPECT_GT(fitted.ring.open.ns_per_byte, base.ring.open.ns_per_byte);
  EXPECT_EQ(fitted.to_device.ns_per_byte, fitted.ring.seal.ns_per_byte);
  EXPECT_EQ(fitted.ring.seal.fixed_ns, base.ring.seal.fixed_ns);
}

}  // namespace
}  // namespace penrose::tee
