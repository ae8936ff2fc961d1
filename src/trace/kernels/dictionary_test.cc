#include "trace/kernels/dictionary.h"

#include "common/crypto/hash.h"
#include "support/fixtures.h"
#include "trace/kernels/dictionary_file.h"

namespace penrose::trace {
namespace {

// A task's id covers this hash, and stored sums are in the families' order. Once the file has been
// released, a change takes a new version of the layout, and not a new hash here.
TEST(Dictionary, IsFrozen) {
  EXPECT_EQ(ToHex(crypto::Sha256(AsBytes(DictionaryText()))),
            "9715c93ccf86704dbb0b35f8384d7e94e69b4b68154e75616ec52436ab2ebcbb");
  EXPECT_EQ(Families().size(), 256);
  EXPECT_EQ(Libraries().size(), 32);
}

TEST(Dictionary, FamiliesKnowTheirPlacesAndThoseOutsideItComeLast) {
  const size_t outside = Families().size() - kKernelClassNames.size();
  for (size_t i = 0; i < Families().size(); ++i) {
    const Family& family = Families()[i];
    EXPECT_EQ(family.index, i);
    EXPECT_THAT(family.name, testing::StartsWith(Libraries()[family.library] + "/"));
    EXPECT_EQ(family.name.starts_with("other"), i >= outside) << family.name;
    if (i < outside) continue;
    EXPECT_EQ(family.name, fmt::format("other/{}", kKernelClassNames.at(i - outside)));
    EXPECT_EQ(NameOf(family.kernel_class), kKernelClassNames.at(i - outside));
  }
  EXPECT_EQ(Libraries().back(), "other");
}

TEST(Dictionary, EveryProfilersSpellingHasOneFamily) {
  for (const char* spelling : {
           "_ZN2at6native29vectorized_elementwise_kernelILi4ENS0_11FillFunctorIfEEEEviT0_",
           "_ZN2at6native29vectorized_elementwise_kernelILi4ENS0_11FillFunctorIfEEEEviT0_.kd",
           "_ZN2at6native29vectorized_elementwise_kernelILi4ENS0_11FillFunctorIfEENS_6det",
           "void at::native::vectorized_elementwise_kernel<4, at::native::FillFunctor<float> "
           ">(int)",
           "void at::native::vectorized_elementwise_kernel<(int)4, at::native::FillFunctor<fl...",
           "void vectorized_elementwise_kernel<4, FillFunctor<float>>(int, T2)",
       }) {
    EXPECT_EQ(LookUp(ParseKernelName(spelling)).family->name, "ATen/fill") << spelling;
  }
  for (const char* odd : {"", "::", "<", "a::", "^$", "_Z"})
    EXPECT_EQ(FindFamily(ParseKernelName(odd)).name, "other/other") << odd;
}

TEST(Dictionary, VendorsShareOperations) {
  struct Case {
    std::string_view operation;
    Naming naming;
    std::vector<std::string_view> kernels;
  };
  using enum Naming;
  const std::vector<Case> cases = {
      {"gemm",
       kTuned,
       {"nvjet_tst_128x8_64x12_2x1_v_bz_TNT", "Cijk_Alik_Bljk_HHS_BH_MT64x64x32",
        "gemv2T_kernel_val", "triton_tem_fused_mm_0"}},
      {"gemm", kAuxiliary, {"splitKreduce_kernel", "Cijk_SB_PostGSU4"}},
      {"convolution",
       kTuned,
       {"sm80_xmma_wgrad_implicit_gemm_indexed_tf32f32", "igemm_fwd_gtcx3_nhwc_bf16",
        "at::native::conv_depthwise2d_forward_kernel"}},
      {"attention", kTuned, {"flash_fwd_kernel", "attn_fwd", "fmha_cutlassF_f16_aligned"}},
      {"batch_norm", kTuned, {"cudnn::bn_fw_tr_1C11_kernel_NCHW", "MIOpenBatchNormBwdSpatial"}},
      {"copy",
       kAuxiliary,
       {"nchwToNhwcKernel", "batched_transpose_32x32_half", "__amd_rocclr_copyBuffer"}},
      {"elementwise", kPortable, {"vectorized_elementwise_kernel", "triton_poi_fused_add_0"}},
  };
  for (const auto& [operation, naming, kernels] : cases) {
    for (const std::string_view kernel : kernels) {
      const Family& family = FindFamily(ParseKernelName(kernel));
      EXPECT_EQ(family.operation, operation) << kernel;
      EXPECT_EQ(family.naming, naming) << kernel;
    }
  }
}

TEST(Dictionary, TheFamilyDecidesTheClassAndVersion1KeepsItsOwn) {
  const KernelName name =
      ParseKernelName("void fbgemm_gpu::permute_2D_data_kernel<false, int>(int)");
  EXPECT_EQ(LookUp(name).kernel_class(), KernelClass::kDataMovement);
  EXPECT_EQ(Classify(name), KernelClass::kGemm);
}

TEST(Dictionary, AMixedProductHasThePrecisionOfItsNarrowerOperand) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"_matmul_ogs_NNT_bf16xbf16xmxfp4_16x128x256x1", "fp4 mixed"},
      {"_matmul_ogs_NNT_bf16xbf16xfp8e4nv_16x128x256x1", "fp8 mixed"},
      {"_matmul_ogs_NNT_bf16xfp8e4nvxfp8e4nv_16x128x256x1", "fp8"},
      {"_matmul_ogs_NNT_bf16xmxfp4xmxfp4_16x128x256x1", "fp4"},
      {"bmm_Bfloat16_MxE2m1MxE4m3_Fp32_t128x16x256u2", "fp4 mixed"},
      {"bmm_E4m3_E2m1E2m1_Fp32_t128x8x512", "fp4"},
      {"w4a16_gemm_kernel", "int4 mixed"},
      {"awq_gemm_kernel", "int4 mixed"},
      {"void marlin::Marlin<__half, 256>(int4 const*)", "int4 mixed"},
      {"void marlin::Marlin<1125899906909960l, 1125899907892224l, 1125899906909960l>",
       "int4 mixed"},
      {"void Marlin<2814749767172868, 1125899906843648, 1125899906909960>", "int4 mixed"},
      {"void Marlin<1125899906909960, 562949953487106, 1125899906909960, 2814749767172868>",
       "fp4 mixed"},
      {"void Marlin<1125899906909960, 2814749767172868, 1125899906909960>", "fp8 mixed"},
      {"void Marlin<__half, (long)1125899923621888, 256>", "int8 mixed"},
      {"void fp8_marlin::Marlin<__half, 8, 256>", "fp8 mixed"},
      {"void cutlass::device_kernel<GemmUniversal<machete::MacheteCollectiveMma<integer_subbyte<4, "
       "false>, cutlass::float_e4m3_t",
       "int4 mixed"},
      {"void vllm::gptq::gemm_half_q_half_gptq_8bit_kernel<true, 1>", "int8 mixed"},
      {"void vllm::gptq::gemm_half_q_half_gptq_3bit_kernel<true, 1>", "mixed mixed"},
      {"_gemm_a16wfp4_kernel", "fp4 mixed"},
      {"gemm_w8a16", "mixed mixed"},
      {"gemm_int8_w8a16", "int8 mixed"},
      {"void mul_mat_vec_q<(ggml_type)12, 1>(void const*, float*)", "int4 mixed"},
      {"void mul_mat_vec_q<12, 1>(void const*, float*)", "int4 mixed"},
      {"void mul_mat_vec_q<(ggml_type)14, 2>(void const*, float*)", "mixed mixed"},
      {"void mul_mat_q<(ggml_type)8, 128, false>(char const*, float*)", "int8"},
      {"nvjet_sm100_qqtst_128x256_128x6_TNT", "fp8"},
      {"Cijk_Alik_Bljk_F8BS_BH_MT256x256x128", "fp8"},
      {"ampere_sgemm_64x32_tn", "fp32"},
      {"attn_fwd", "unknown"},
  };
  for (const auto& [name, expected] : cases) {
    const KernelKind kind = LookUp(ParseKernelName(name));
    EXPECT_EQ(fmt::format("{}{}", NameOf(kind.precision), kind.is_mixed ? " mixed" : ""), expected)
        << name;
  }
}

TEST(NameRule, AllItsTermsMustHold) {
  const auto matches = [](std::string_view rule) {
    const KernelName name = ParseKernelName("void lib::tiledCopy<Half>(Parameter)");
    NameWords words(name);
    return NameRule(rule, {{"moves", "_move_ _copy_"}}).Matches(words);
  };
  for (const char* rule :
       {"_lib_^_tiled_copy_$", "none @moves", "_lib_ & _copy_", "< _half_", "< _copy_", "! _half_"})
    EXPECT_TRUE(matches(rule)) << rule;
  for (const char* rule :
       {"^_lib_", "_tiled_$", "_lib_ & none", "_half_", "!< _half_", "< _parameter_"})
    EXPECT_FALSE(matches(rule)) << rule;
}

TEST(DictionaryFile, AFaultIsNamedWithItsLine) {
  const std::string good = R"([operations]
gemm = ["gemm"]
[lists]
products = "gemm gemv"
[[family]]
name = "A/gemm"
operation = "gemm"
naming = "tuned"
tiles = ["8x8"]
match = ["@products & ! sparse"]
[[family]]
name = "B/gemm"
operation = "gemm"
match = ["matmul"]
[[family]]
name = "C/gemm"
operation = "gemm"
match = ["_mm_"]
[[precision]]
name = "int4"
mixed = true
match = ["w4a16"]
)";
  EXPECT_THAT(ParseDictionary(good).libraries, testing::ElementsAre("A", "B", "C", "other"));
  const std::vector<std::array<std::string, 3>> faults = {
      {"[lists]", "[lists", "line 3: "},
      {"[lists]", "[list]", R"(unknown key "list")"},
      {"gemm = [", "gem = [", R"(there is no class "gem")"},
      {R"(["gemm"])", R"(["gemm", "gemm"])", R"(the operation "gemm" is there twice)"},
      {"tiles", "tile", R"(line 5: unknown key "tile")"},
      {R"(n = "gemm")", R"(n = "mm")", R"(line 5: there is no operation "mm")"},
      {"tuned", "fast", R"(line 5: there is no naming "fast")"},
      {"@products", "@sums", R"(line 5: there is no list "sums")"},
      {"gemm gemv", "@products", R"(line 5: the pattern "@products" must be)"},
      {"! sparse", "!", "has an empty term"},
      {"matmul", "MatMul", R"(line 11: the pattern "MatMul" must be)"},
      {"matmul", "mm", R"(line 11: the pattern "mm" must be)"},
      {R"(["matmul"])", "[]", R"(line 11: "match" must be a list of texts)"},
      {R"("B/gemm")", "7", R"(line 11: "name" must be text)"},
      {"B/gemm", "gemm", "must be a library, a slash and a name"},
      {"B/gemm", "others/gemm", R"(no name may start with "other")"},
      {"B/gemm", "A/gemm 8x8", R"("A/gemm 8x8" is there twice)"},
      {"C/gemm", "A/gemv", "apart from its library's other families"},
      {"int4", "bf16", R"(line 19: "bf16" cannot have mixed = true)"},
      {"true", "1", R"(line 19: "mixed" must be true or false)"},
  };
  for (const auto& [from, to, message] : faults) {
    std::string text = good;
    EXPECT_ERROR(ParseDictionary(text.replace(text.find(from), from.size(), to)), message);
  }
}

}  // namespace
}  // namespace penrose::trace
