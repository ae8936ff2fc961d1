#include "fleet/decisions/limits.h"

#include "fleet/roles/collector/bound.h"
#include "support/fixtures.h"
#include "trace/importers/reader.h"

namespace penrose::decisions {
namespace {

Limit LimitOfKernel(std::string_view name) {
  return UsualLimit(trace::FindFamily(trace::ParseKernelName(name)));
}

TEST(UsualLimit, AProductWithANarrowSideIsLimitedByMemory) {
  EXPECT_EQ(LimitOfKernel("nvjet_tst_256x128_TNT"), Limit::kTensor);
  EXPECT_EQ(LimitOfKernel("gemv2T_kernel_val<__half>"), Limit::kMemory);
  EXPECT_EQ(LimitOfKernel("vllm::paged_attention_v1_kernel<c10::BFloat16>"), Limit::kMemory);
  EXPECT_EQ(LimitOfKernel("softmax_warp_forward<float>"), Limit::kMemory);
  EXPECT_EQ(LimitOfKernel("advect_velocity"), Limit::kNeither);
}

// For each usual limit: the launches that have its counter, and those in which that is busy.
struct Agreement : trace::EventSink {
  void OnCopy(const trace::Copy&) override {}
  void OnDevice(int64_t, std::string_view) override {}
  void OnKernel(const trace::Kernel& kernel) override {
    const Limit usual = LimitOfKernel(kernel.name);
    const auto [dram, sm, tensor, occupancy, hits] = kernel.counters;
    if (!(usual == Limit::kTensor ? tensor : dram)) return;
    const auto is_busy = [](std::optional<double> percent) {
      return percent >= 100 * collector::kBusyShare;
    };
    const bool agrees = usual == Limit::kNeither ? !is_busy(dram) && !is_busy(tensor)
                                                 : is_busy(usual == Limit::kMemory ? dram : tensor);
    Tally& tally = by_limit[usual];
    tally.launches += 1;
    tally.agreeing_launches += agrees ? 1 : 0;
    tally.ns += static_cast<double>(kernel.duration_ns.value_or(0));
    tally.agreeing_ns += agrees ? static_cast<double>(kernel.duration_ns.value_or(0)) : 0;
  }

  struct Tally {
    double launches = 0;
    double agreeing_launches = 0;
    double ns = 0;
    double agreeing_ns = 0;
  };
  std::map<Limit, Tally> by_limit;
};

// It prints the table of docs/benchmarks.md. Time counts, or else launches.
TEST(UsualLimit, AgreesWithTheCountersOfLongKernels) {
  SKIP_WITHOUT_SHARED_FOLDER();
  std::map<std::string, double> shares;
  for (const test::TsvRow& row : test::ReadManifest()) {
    Agreement agreement;
    trace::ReadTrace(test::SharedFolder() / "traces" / row.at("file"), agreement);
    for (const auto& [limit, tally] : agreement.by_limit) {
      const double share = shares[row.at("file")] =
          tally.ns > 0 ? tally.agreeing_ns / tally.ns : tally.agreeing_launches / tally.launches;
      fmt::print("{}, {}: {} of {} launches, {:.0f}%\n", row.at("file"),
                 std::array{"memory", "tensor", "neither"}.at(static_cast<size_t>(limit)),
                 tally.agreeing_launches, tally.launches, 100 * share);
    }
  }
  EXPECT_GT(shares.at("ncu-csv/op-dropout.csv"), 0.5);
}

}  // namespace
}  // namespace penrose::decisions
