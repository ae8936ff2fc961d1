#include "fleet/profile/grams.h"

#include <gtest/gtest.h>

#include "common/crypto/hash.h"

namespace penrose::profile {
namespace {

using Names = std::vector<std::string_view>;

constexpr int64_t kMillisecond = 1'000'000;
constexpr std::string_view kGemm = "sm90_xmma_gemm_bf16bf16_bf16f32_f32_tn_n_tilesize128x128x64";
constexpr std::string_view kAttention = "pytorch_flash::flash_fwd_kernel<cutlass::bfloat16_t>";
constexpr std::string_view kConvolution = "sm90_xmma_fprop_implicit_gemm_bf16bf16_nhwc";
constexpr std::string_view kNorm = "at::native::vectorized_layer_norm_kernel<c10::BFloat16, float>";
constexpr std::string_view kAdd =
    "at::native::vectorized_elementwise_kernel<4, at::native::CUDAFunctor_add<c10::BFloat16> >";
constexpr std::string_view kGelu =
    "at::native::vectorized_elementwise_kernel<4, at::native::GeluCUDAKernelImpl<float> >";

Names Encoder() {
  return {kGemm, kGemm, kGemm, kAttention, kGemm, kAdd, kNorm, kGemm, kGelu, kGemm, kAdd, kNorm};
}

Token TokenOf(std::string_view recorded) {
  const trace::KernelName name = trace::ParseKernelName(recorded);
  return TokenByOperation(name, *trace::LookUp(name).family);
}

std::string Words(std::string_view recorded) {
  const trace::KernelName name = trace::ParseKernelName(recorded);
  return WordsOf(name, *trace::LookUp(name).family);
}

Fingerprint OfLoop(const Names& layer, int layers = 100, const Names& first = {}) {
  GramCounts counts(2);
  GramSequence sequence(counts);
  for (const std::string_view name : first) sequence.Add(TokenOf(name));
  for (int i = 0; i < layers; ++i) {
    for (const std::string_view name : layer) sequence.Add(TokenOf(name));
  }
  sequence.Finish();
  return counts.ToFingerprint(5);
}

// Stored catalogs depend on this value. A change needs a new kFingerprintVersion.
TEST(FingerprintTwo, IsPinned) {
  GramCounts counts(2);
  GramSequence sequence(counts);
  for (const std::string_view name : Encoder()) sequence.Add(TokenOf(name));
  sequence.Add(TokenOf("advect<double>(double*)"), 30 * kMillisecond);
  sequence.Finish();
  EXPECT_EQ(ToHex(crypto::Sha256(counts.ToFingerprint(5).Encode())),
            "188fe68b6cac2cd2f9979db279449f4008a93c921c453c4f3d8ca5d06d02f629");
}

TEST(FingerprintTwo, ATokenSaysWhatTheKernelDoes) {
  const std::vector<std::pair<std::string_view, std::string_view>> cases = {
      {kGemm, "gemm"},
      {"nvjet_tst_128x8_64x12_2x1_v_bz_TNT", "gemm"},
      {"Cijk_Alik_Bljk_BBS_BH_MT256x256x64", "gemm"},
      {"attn_fwd", "attention"},
      {"MIOpenBatchNormFwdTrainSpatial", "batch_norm"},
      {"ncclDevKernel_AllReduce_Sum_bf16_RING_LL", "collective"},
      {"cublasLt::splitKreduce_kernel<32, 16, int, float>", ""},
      {kAdd, "elementwise CUDAFunctor_add"},
      {"at::native::elementwise_kernel_manual_unroll<128, 8, at::native::gpu_kernel_impl_nocast<"
       "at::native::BinaryFunctor<float, float, float, at::native::MulFunctor<float> > > >",
       "elementwise MulFunctor"},
      {"triton_poi_fused_add_mul_17", "elementwise triton_poi_fused_add_mul"},
      {"triton_per_fused_sum_3", "reduction triton_red_fused_sum"},
      {"my_gemm<float>(float*)", "other my_gemm float"},
  };
  for (const auto& [name, words] : cases) EXPECT_EQ(Words(name), words) << name;
}

TEST(FingerprintTwo, AnotherVendorsKernelsChangeNothing) {
  Names elsewhere;
  for (const std::string_view name : Encoder()) {
    if (name == kGemm) {
      elsewhere.insert(elsewhere.end(), {"Cijk_Alik_Bljk_BBS_BH_MT64x64x64", "Cijk_BS_PostGSU"});
    } else if (name == kAttention) {
      elsewhere.insert(elsewhere.end(), {"attn_fwd", "attn_fwd"});
    } else {
      elsewhere.push_back(name);
    }
  }
  EXPECT_EQ(OfLoop(elsewhere), OfLoop(Encoder()));
  EXPECT_EQ(OfLoop(Encoder(), 1), OfLoop(Encoder(), 64));
}

TEST(FingerprintTwo, OrderAndCountsTellProgramsApart) {
  const Names plain = {kGemm, kGelu, kNorm};
  EXPECT_LT(OfLoop(plain).Agreement(OfLoop({kGemm, kNorm, kGelu})), 8);
  EXPECT_LT(OfLoop(plain).Agreement(OfLoop({kGemm, kGemm, kGemm, kGelu, kNorm})),
            Fingerprint::kMatchingPositions);
}

TEST(FingerprintTwo, ARareHeavyClassCountsButCannotAloneSplitAProgram) {
  const size_t agreement =
      OfLoop(Encoder(), 1000).Agreement(OfLoop(Encoder(), 1000, {kConvolution}));
  EXPECT_GT(agreement, Fingerprint::kMatchingPositions + 20);
  EXPECT_LE(agreement, 160);
}

TEST(FingerprintTwo, AuxiliaryKernelsAloneAreNotAnIdleGpu) {
  EXPECT_NE(OfLoop({"__amd_rocclr_fillBufferAligned"}), Fingerprint::Idle());
}

TEST(FingerprintTwo, LongKernelsAreNoPauses) {
  GramCounts counts(2);
  GramSequence sequence(counts);
  int64_t now_ns = 0;
  for (const std::string_view name : Encoder()) {
    sequence.Add(TokenOf(name), now_ns, now_ns + (100 * kMillisecond));
    now_ns += 110 * kMillisecond;
  }
  sequence.Finish();
  EXPECT_EQ(counts.ToFingerprint(5), OfLoop(Encoder(), 1));
}

TEST(FingerprintTwo, ARecordingWithLongPausesMatchesItsWindows) {
  constexpr int64_t kWindow = 50 * kMillisecond;
  const Names bursts = {kGemm, kGelu, kAdd, kNorm};
  for (const int64_t pause_ns : {kMillisecond, 30 * kMillisecond, 130 * kMillisecond}) {
    GramCounts recorded(2);
    GramCounts sampled(2);
    GramSequence recording(recorded);
    std::map<int64_t, GramSequence> windows;
    for (int64_t i = 0, now_ns = 0; i < 4000; now_ns += ++i % 2 == 0 ? pause_ns : 1000) {
      const Token token = TokenOf(bursts[i % 4]);
      recording.Add(token, now_ns, now_ns);
      windows.try_emplace(now_ns / kWindow, sampled).first->second.Add(token, now_ns, now_ns);
    }
    recording.Finish();
    for (auto& [number, window] : windows) window.Finish();
    EXPECT_GT(recorded.ToFingerprint(1).Agreement(sampled.ToFingerprint(1)), 200) << pause_ns;
  }
}

}  // namespace
}  // namespace penrose::profile
