#include "fleet/profile/observer.h"

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <numeric>

#include "common/crypto/hash.h"
#include "support/fixtures.h"

namespace penrose::profile {
namespace {

using Shares = std::map<std::string, double>;
using trace::Kernel;

const Layout& Full() { return Layout::Full(); }

Kernel At(std::string_view name, int64_t start, int64_t duration, int64_t stream = 0,
          int64_t device = 0) {
  return {.name = name,
          .location = {.device = device, .stream = stream},
          .start_ns = start,
          .duration_ns = duration};
}

Observation Observe(const std::vector<Kernel>& kernels, const std::vector<trace::Copy>& copies = {},
                    const Layout& layout = Full()) {
  Observer observer(layout);
  for (const Kernel& kernel : kernels) observer.OnKernel(kernel);
  for (const trace::Copy& copy : copies) observer.OnCopy(copy);
  return observer.Finish(0);
}

// The bins that are not empty, by label or lower edge, after their row's number if there are rows.
Shares SharesOf(const Observation& observation, std::string_view name,
                const Layout& layout = Full()) {
  const Histogram& histogram = layout.Named(name);
  const Axis& axis = histogram.axis;
  Shares shares;
  for (size_t slot = 0; slot < histogram.size(); ++slot) {
    const size_t bin = slot % axis.size();
    const std::string row = histogram.rows.size() > 0 ? fmt::format("{}:", slot / axis.size()) : "";
    const auto units = static_cast<double>(histogram.In(observation.profile)[slot]);
    if (units > 0)
      shares[row + (axis.edges.empty() ? axis.labels[bin] : std::to_string(axis.edges[bin]))] =
          units / test::kMass;
  }
  return shares;
}

// Reports and stored results depend on every bin. A change needs a new layout version.
TEST(Layout, VersionOneIsPinned) {
  std::string description;
  for (const char* name : {"full", "compact"}) {
    for (const Histogram& histogram : Layout::Find(name).histograms()) {
      description += histogram.name;
      for (const Axis& axis : {histogram.axis, histogram.rows}) {
        description += fmt::format("|{}|{}|{}", axis.unit, fmt::join(axis.edges, ","),
                                   fmt::join(axis.labels, ","));
      }
    }
  }
  EXPECT_EQ(ToHex(crypto::Sha256(AsBytes(description))),
            "30e73d069fb28720acc4f7dda25faa0ad997a254d762347c76ea0a43d22a37d4");
}

TEST(Observer, EachInstantOfWallTimeCountsOnce) {
  // 0-200 a GEMM, with softmax beside it from 100; 150-400 communication; 300-500 a copy; idle
  // until 700; then a GEMM again.
  const std::vector<Kernel> kernels = {At("hgemm", 700, 100), At("hgemm", 0, 200),
                                       At("softmax<float>", 100, 100, 1),
                                       At("ncclKernel_AllReduce", 150, 250, 2)};
  const std::vector<trace::Copy> copies = {{.start_ns = 300, .duration_ns = 200}};
  const Shares stalls = {{"exposed_communication", 0.25}, {"exposed_copy", 0.125}, {"idle", 0.25}};
  Shares full = {{"gemm/fp16", 0.3125}, {"softmax/fp32", 0.0625}};
  full.insert(stalls.begin(), stalls.end());
  EXPECT_EQ(SharesOf(Observe(kernels, copies), "time"), full);
  Shares by_class = {{"gemm", 0.3125}, {"softmax", 0.0625}};
  by_class.insert(stalls.begin(), stalls.end());
  const Layout& compact = Layout::Compact();
  EXPECT_EQ(SharesOf(Observe(kernels, copies, compact), "time", compact), by_class);
}

TEST(Observer, DevicesHaveTimelinesOfTheirOwn) {
  const Observation observation = Observe({At("sgemm", 0, 100), At("ncclKernel", 0, 100, 0, 1)});
  EXPECT_EQ(SharesOf(observation, "time"),
            (Shares{{"gemm/fp32", 0.5}, {"exposed_communication", 0.5}}));
  EXPECT_EQ(SharesOf(observation, "kernel_gap"), Shares());
}

TEST(Observer, ValuesFallInHalfOpenBinsWithTheStatedWeights) {
  Kernel small = At("a", 0, 1000);
  Kernel large = At("b", 5000, 3000);
  small.block_threads = 127;
  large.block_threads = 128;
  large.counters = {100.0, std::nullopt, 39.99};
  const Observation observation = Observe(
      {small, large},
      {{trace::CopyKind::kDeviceToHost, {}, 0, 1, 4096}, {trace::CopyKind::kMemset, {}, 0, 1, 8}});
  EXPECT_EQ(SharesOf(observation, "kernel_duration"), (Shares{{"1000", 0.5}, {"2000", 0.5}}));
  EXPECT_EQ(SharesOf(observation, "kernel_duration_by_time"),
            (Shares{{"1000", 0.25}, {"2000", 0.75}}));
  EXPECT_EQ(SharesOf(observation, "kernel_gap"), (Shares{{"4000", 1}}));
  EXPECT_EQ(SharesOf(observation, "block_size"), (Shares{{"96", 0.25}, {"128", 0.75}}));
  EXPECT_EQ(SharesOf(observation, "copy_size"), (Shares{{"1:4096", 1}}));
  EXPECT_EQ(SharesOf(observation, "dram"), (Shares{{"90", 1}}));
  EXPECT_EQ(SharesOf(observation, "dram_by_tensor"), (Shares{{"4:20", 1}}));
  EXPECT_EQ(SharesOf(observation, "sm"), Shares());
}

TEST(Observer, OnlyTheStandardLayoutShowsFamiliesAndTheNarrowerOperand) {
  const Layout& standard = Layout::Standard();
  const std::vector kernels = {At("_matmul_ogs_NNT_bf16xbf16xmxfp4_32x128x256x1", 0, 500),
                               At("nvjet_tst_256x128_64x4_1x2_h_bz_coopA_TNT", 500, 250),
                               At("secret_softmax", 750, 250)};
  const Observation seen = Observe(kernels, {}, standard);
  EXPECT_EQ(SharesOf(seen, "precision", standard),
            (Shares{{"fp4/mixed", 0.5}, {"bf16", 0.25}, {"unknown", 0.25}}));
  EXPECT_EQ(SharesOf(seen, "library", standard),
            (Shares{{"Triton", 0.5}, {"cuBLAS", 0.25}, {"other", 0.25}}));
  EXPECT_EQ(SharesOf(seen, "family", standard).at("other/softmax"), 0.25);
  EXPECT_EQ(SharesOf(Observe(kernels), "time").at("gemm/mixed"), 0.5);
}

TEST(Observer, WhatWasNotMeasuredStaysEmpty) {
  const Observation untimed =
      Observe({{.name = "a", .counters = {5.0}}, {.name = "a", .counters = {55.0}}});
  EXPECT_EQ(SharesOf(untimed, "dram"), (Shares{{"0", 0.5}, {"50", 0.5}}));
  EXPECT_EQ(SharesOf(untimed, "time"), Shares());
  EXPECT_EQ(SharesOf(untimed, "kernel_duration"), Shares());
  EXPECT_EQ(SharesOf(untimed, "activity"), (Shares{{"active", 1}}));
  EXPECT_EQ(SharesOf(Observe({}), "activity"), (Shares{{"inactive", 1}}));
  EXPECT_EQ(Observe({}).fingerprint, Fingerprint::Idle());
}

TEST(Observer, MassIsWholeAndTheInterleavingOfStreamsDoesNotChangeTheFingerprint) {
  constexpr std::array<std::string_view, 3> kNames = {"sgemm", "ncclKernel", "relu"};
  EXPECT_TRUE(
      rc::check([&](const std::vector<std::pair<uint8_t, uint32_t>>& launches, uint16_t delay) {
        std::vector<Kernel> kernels;
        std::vector<Kernel> shifted;
        for (const auto& [kind, duration] : launches) {
          const int64_t stream = kind % 2;
          kernels.push_back(At(kNames.at(kind % 3), 100 * std::ssize(kernels), duration, stream));
          shifted.insert(shifted.begin(),
                         At(kNames.at(kind % 3), (100 * std::ssize(kernels)) + (stream * delay),
                            duration, 9 - stream));
        }
        const Observation observation = Observe(kernels);
        RC_ASSERT((observation.fingerprint == Observe(shifted).fingerprint));
        for (const Histogram& histogram : Full().histograms()) {
          const auto bins = histogram.In(observation.profile);
          const int64_t mass = std::accumulate(bins.begin(), bins.end(), int64_t{0});
          RC_ASSERT((std::ranges::min(bins) >= 0 && (mass == 0 || mass == test::kMass)));
        }
      }));
}

TEST(Observer, AWindowCountsForTheTimeThatItStandsFor) {
  Observer observer(Full());
  observer.OnKernel(At("hgemm", 0, 500));
  observer.OnWindow({.duration_ns = 1000, .stands_for_ns = 2000});
  observer.OnKernel(At("softmax<float>", 9000, 500));
  observer.OnWindow({.duration_ns = 1000, .stands_for_ns = 4000});
  observer.OnWindow({.duration_ns = 1000, .stands_for_ns = 2000});
  const Observation sampled = observer.Finish(0);
  EXPECT_EQ(SharesOf(sampled, "time"),
            (Shares{{"gemm/fp16", 0.125}, {"softmax/fp32", 0.25}, {"idle", 0.625}}));
  EXPECT_EQ(SharesOf(sampled, "kernel_gap"), Shares()) << "no gap spans two windows";

  observer.OnReading({.duration_ns = 100, .utilization = 75});
  EXPECT_EQ(SharesOf(observer.Finish(0), "time"),
            (Shares{{"gemm/fp16", 0.25}, {"softmax/fp32", 0.5}, {"idle", 0.25}}));
}

TEST(Observer, ReadingsWeighByWallTimeAndTheirCountersByKernelTime) {
  Observer observer(Full());
  observer.OnReading({.duration_ns = 100, .utilization = 100, .power = 130, .counters = {85}});
  observer.OnReading({.duration_ns = 200, .utilization = 50, .counters = {15}});
  observer.OnReading({.duration_ns = 100, .utilization = 0, .counters = {0}});
  const Observation read = observer.Finish(0);
  EXPECT_EQ(SharesOf(read, "utilization"), (Shares{{"0", 0.25}, {"50", 0.5}, {"90", 0.25}}));
  EXPECT_EQ(SharesOf(read, "dram"), (Shares{{"10", 0.5}, {"80", 0.5}}));
  EXPECT_EQ(SharesOf(read, "power"), (Shares{{"90", 1}}));
  EXPECT_EQ(SharesOf(read, "memory_in_use"), Shares());
}

TEST(Observer, AListOfOneModelNamesAnyDevice) {
  Observer observer(Full());
  observer.OnDevice(0, "AMD Instinct MI300X");
  observer.OnKernel(At("a", 0, 1, 0, 2));
  EXPECT_EQ(observer.Finish(0).gpu.name(), "MI300X");
}

TEST(Observer, TheBusiestDeviceNamesTheModel) {
  Observer observer(Full());
  observer.OnDevice(0, "Tesla T4");
  for (const int64_t device : {0, 1, 1}) observer.OnKernel(At("a", 0, 1, 0, device));
  observer.OnDevice(1, "NVIDIA H200");
  EXPECT_EQ(observer.Finish(0).gpu.name(), "H200");
}

TEST(Observer, SpillingToDiskChangesNothing) {
  const auto observe = [](size_t unspilled_bytes) {
    Observer observer(Full(), unspilled_bytes);
    for (int64_t i = 0; i < 3000; ++i) {
      Kernel kernel = At(i % 3 == 0 ? "sgemm" : "softmax", i * 7919 % 3000 * 100, 50 + (i % 200));
      kernel.location.process = i % 5;
      observer.OnKernel(kernel);
      if (i % 1000 == 999) observer.OnWindow({0, 0, 1000, 1000 * i});
    }
    return observer.Finish(0);
  };
  EXPECT_EQ(observe(0).profile, observe(SIZE_MAX).profile);
  EXPECT_EQ(observe(0).fingerprint, observe(SIZE_MAX).fingerprint);
}

}  // namespace
}  // namespace penrose::profile
