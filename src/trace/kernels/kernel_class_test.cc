#include <fmt/core.h>
#include <gtest/gtest.h>

#include "trace/kernels/kernel_class.h"
#include "trace/kernels/precision.h"

namespace penrose::trace {
namespace {

std::string Identity(std::string_view name) { return ParseKernelName(name).identity; }

TEST(KernelName, EveryProfilersSpellingHasOneIdentity) {
  for (const char* spelling : {
           "_ZN2at6native12_GLOBAL__N_15applyILi4ELb1ENS0_3AddIfEEEEviT1_",
           "_ZN2at6native12_GLOBAL__N_15applyILi4ELb1ENS0_3AddIfEEEEviT1_.kd",
           "void at::native::(anonymous namespace)::apply<4, true, at::native::Add<float> >(int, "
           "at::native::Add<float>) [clone .kd]",
           "void at::native::<unnamed>::apply<(int)4, (bool)1, at::native::Add<float>>(int, T3)",
           "void apply<4, 1, Add<float>>(int, T3)",
           "std::enable_if<(4)>(0), void>::type at::apply<4, true, at::Add<float> >(int)",
       }) {
    EXPECT_EQ(Identity(spelling), "apply Add float") << spelling;
  }
  EXPECT_EQ(Identity("void run<op(A&)::{lambda(float)#2}::operator()() const>(int)"),
            Identity("void run<op(A &)::[lambda(float) (instance 2)]::operator ()() const>(int)"));
  EXPECT_EQ(Identity("_Z5scalePfi"), Identity("scale"));
  EXPECT_EQ(Identity("_Z6kernelPKfi"), Identity("kernel(const float *, int)"));
}

TEST(KernelName, DifferentKernelsKeepApart) {
  EXPECT_NE(Identity("apply<Add<float>>()"), Identity("apply<Mul<float>>()"));
  EXPECT_NE(Identity("mm2_kernel1(float*)"), Identity("mm3_kernel1(float*)"));
  EXPECT_NE(Identity("kernel(float*)"), Identity("kernel(double*, double*, int)"));
  EXPECT_NE(Identity("<a>"), Identity("<b>"));
}

TEST(KernelName, LongCutAndExplosiveManglingsAreHandled) {
  std::string long_name = "_ZN7cutlass6KernelI";
  for (int i = 0; i < 300; ++i) long_name += "4TileI";
  EXPECT_TRUE(
      Identity(long_name + "f" + std::string(302, 'E') + "vv").ends_with("Tile Tile float"));
  EXPECT_EQ(Identity("_ZN5aiter7rmsnormI8bfloat16Li256E12cut_sh"), "rmsnorm bfloat16");
  // Each argument holds the one before twice, so the text would have 2^34 parts.
  std::string bomb = "_Z1fI1AIiiE";
  for (const char id : std::string_view("123456789ABCDEFGHIJKLMNOPQRSTUVWXY"))
    bomb += fmt::format("S0_IS{0}_S{0}_E", id);
  EXPECT_EQ(ParseKernelName(bomb + "Evv").function, "f");
  EXPECT_EQ(Identity("_Z1f" + std::string(8000, 'P') + "i"), "f");
  for (const char* odd : {"_Z", "_ZN", "_Z99999999999999999999x", "(", "a<", "a<)>", "::"})
    EXPECT_FALSE(Identity(odd).empty()) << odd;
}

TEST(KernelClass, LibrariesKernelsGetTheirClassAndPrecision) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"ampere_sgemm_64x32_tn", "gemm/fp32"},
      {"ampere_bf16_s16816gemm_bf16_128x64_ldg8_f2f_nn", "gemm/bf16"},
      {"turing_fp16_s1688gemm_fp16_128x128_ldg8_f2f_nn", "gemm/fp16"},
      {"sm90_xmma_gemm_e4m3e4m3_e4m3f32_f32_tn_n_tilesize128x128x128", "gemm/fp8"},
      {"nvjet_tst_128x8_64x12_2x1_v_bz_TNT", "gemm/bf16"},
      {"nvjet_sm100_qqtst_128x256_128x6_TNT", "gemm/fp8"},
      {"nvjet_hsh_256x128_64x4_NNT", "gemm/fp16"},
      {"void cutlass::Kernel2<cutlass_80_tensorop_s1688gemm_64x64_32x6_nn_align4>(Params)",
       "gemm/tf32"},
      {"void cutlass::Kernel<cutlass_80_tensorop_d884gemm_64x64_16x4_nn_align1>(Params)",
       "gemm/fp64"},
      {"void cutlass::device_kernel<cutlass::gemm::kernel::GemmUniversal<cutlass::float_e2m1_t, "
       "cutlass::float_ue4m3_t> >(P)",
       "gemm/fp4"},
      {"void marlin::Marlin<__half, 256>(int4 const*)", "gemm/mixed"},
      {"_matmul_ogs_NNT_bf16xbf16xmxfp4_32x128x256x1", "gemm/mixed"},
      {"Cijk_Alik_Bljk_HHS_BH_MT64x64x32", "gemm/fp16"},
      {"Custom_Cijk_Alik_Bljk_F8BS_BH_MT256x256", "gemm/fp8"},
      {"Cijk_Ailk_Bljk_DB_MT32x32", "gemm/fp64"},
      {"sm80_xmma_dgrad_implicit_gemm_f32f32_tf32f32_f32_nhwc", "convolution/tf32"},
      {"volta_scudnn_128x32_relu_small_nn_v1", "convolution/fp32"},
      {"void fft2d_r2c_64x64<float>(float2*)", "convolution/fp32"},
      {"igemm_wrw_gtcx3_nhwc_bf16_bx0", "convolution/bf16"},
      {"void regular_fft<64u, double>(kernel_arguments_t)", "fft/fp64"},
      {"void flash_bwd_dq_dk_dv_loop_kernel<Flash_bwd_kernel_traits<64, cutlass::half_t> >(P)",
       "attention/fp16"},
      {"void cutlass::device_kernel<flash::FlashAttnFwdSm90<cutlass::bfloat16_t, "
       "cutlass::gemm::Shape> >(P)",
       "attention/bf16"},
      {"void vllm::paged_attention_v1_kernel<__nv_bfloat16, (vllm::Fp8KVCacheDataType)0>(float*)",
       "attention/bf16"},
      {"void vllm::reshape_and_cache_flash_kernel<__half>(int)", "data_movement/fp16"},
      {"MIOpenBatchNormFwdInferSpatialEst", "normalization/unknown"},
      {"void cudnn::bn_fw_inf_1C11_kernel_NCHW<float, float>(float)", "normalization/fp32"},
      {"void at::native::cunn_SoftMaxForward<4, c10::Half, float>(float*)", "softmax/fp16"},
      {"void at::native::reduce_kernel<512, at::native::ReduceOp<double> >(X)", "reduction/fp64"},
      {"void at::native::vectorized_elementwise_kernel<4, "
       "at::native::GeluCUDAKernelImpl(X&)::{lambda(c10::BFloat16)#1}>(int)",
       "elementwise/bf16"},
      {"void at::native::index_elementwise_kernel<128, 4>(long)", "indexing/unknown"},
      {"void at::native::avg_pool2d_out_cuda_frame<float, float>(int)", "pooling/fp32"},
      {"void at::native::multi_tensor_apply_kernel<FusedAdamMathFunctor<float> >(X)",
       "optimizer/fp32"},
      {"void cub::DeviceRadixSortUpsweepKernel<Policy>(int*)", "sort_scan/unknown"},
      {"per_token_group_quant_fp8", "quantization/fp8"},
      {"triton_poi_fused_convolution_relu_3", "elementwise/unknown"},
      {"triton_per_fused_add_native_layer_norm_7", "normalization/unknown"},
      {"triton_red_fused_sum_1", "reduction/unknown"},
      {"triton_tem_fused_mm_0", "gemm/unknown"},
      {"ncclDevKernel_ReduceScatter_Sum_bf16_RING_LL(Args)", "communication/bf16"},
      {"MIOpenConv1x1", "convolution/unknown"},
      {"void elemWiseRNNcell<float>(int)", "elementwise/fp32"},
      {"bwd_kernel_dk_dv", "attention/unknown"},
      {"half_step(double*)", "other/fp64"},
      {"_fwd_kernel", "attention/unknown"},
      {"triton__0d1d2", "elementwise/unknown"},
      {"convert_units(double*, float)", "other/fp64"},
      {"scanner_step(int*)", "other/unknown"},
  };
  for (const auto& [name, expected] : cases) {
    const KernelName parsed = ParseKernelName(name);
    EXPECT_EQ(fmt::format("{}/{}", NameOf(Classify(parsed)), NameOf(FindPrecision(parsed))),
              expected)
        << name;
  }
}

}  // namespace
}  // namespace penrose::trace
