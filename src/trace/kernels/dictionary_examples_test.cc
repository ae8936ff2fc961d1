#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>
#include <sstream>

#include "common/base/text.h"
#include "trace/kernels/dictionary.h"

namespace penrose::trace {
namespace {

// Each line is a family and one of its kernels. Long names are cut short, as profilers cut them.
// A family with "{}" stands for all its tiles. The pairs are model-labelled.
constexpr std::string_view kFamilyExamples = R"(
RCCL/collective = void rcclGenericKernel<1, false>(ncclDevKernelArgsStorage<4096ul>)
RCCL/collective = ncclDevKernel_Generic_4(ncclDevKernelArgsStorage<4096ul>)
NCCL/all_reduce = ncclDevKernel_AllReduce_Sum_bf16_RING_LL(ncclDevKernelArgsStorage<4096ul>)
NCCL/all_reduce = ncclAllReduceRingLLKernel_sum_f32(ncclColl)
NCCL/all_gather = ncclSymkDevKernel_AllGather_STMC
NCCL/reduce_scatter = ncclKernel_ReduceScatter_RING_LL_Sum_half(ncclWorkElem)
NCCL/send_recv = ncclDevKernel_SendRecv(ncclDevComm *, unsigned long, ncclWork *)
NCCL/broadcast = ncclKernel_Broadcast_RING_LL_Sum_int8_t
NCCL/collective = ncclDevKernel_Generic(ncclDevKernelArgsStorage<4096ul>)
Triton/pointwise = triton_poi_fused_convolution_native_layer_norm_3
Triton/pointwise = triton__0d1d2
Triton/foreach = triton_for_fused_0
Triton/batch_norm = triton_red_fused__native_batch_norm_legit_functional_1
Triton/group_norm = triton_per_fused_native_group_norm_4
Triton/layer_norm = triton_per_fused_add_native_layer_norm_7
Triton/rms_norm = _rms_norm_forward_kernel
Triton/softmax = triton_red_fused__log_softmax_2
Triton/reduction = triton_red_fused_add_mean_mul_pow_rsqrt_0
Triton/attention = attn_fwd.kd
Triton/attention = triton_tem_fused_flex_attention_0
Triton/attention setup = bwd_preprocess
Triton/linear_attention = chunk_gated_delta_rule_fwd_kernel_h_blockdim64
Triton/gemm = triton_tem_fused_addmm_3
Triton/gemm = _matmul_ogs_NNT_bf16xbf16xmxfp4_16x256x128x1_swiglu
Triton/convolution = triton_tem_fused_convolution_1
Triton/moe routing = _combined_routing_compute
Triton/cross_entropy = liger_cross_entropy_kernel
Triton/activation = _swiglu_backward_kernel
Triton/rotary = _triton_rope
XLA/gemm fusion = gemm_fusion_dot_265
XLA/reduce fusion = input_reduce_fusion_110
XLA/gather and scatter = input_scatter_fusion
XLA/copy fusion = loop_dynamic_update_slice_fusion
XLA/loop fusion = loop_add_multiply_fusion_1
XLA/loop fusion = wrapped_multiply_1
XLA/numbered fusion = fusion_1072
DeepGEMM/attention logits = void deep_gemm::sm90_fp8_paged_mqa_logits<1u, 64u
DeepGEMM/scale layout = void deep_gemm::transpose_fp32<512u, 64u
DeepGEMM/gemm = void deep_gemm::sm90_fp8_gemm_1d2d_impl<0u, 7168u
DeepEP/all_to_all = void deep_ep::internode_ll::dispatch<true, false, 7168>
TensorRT/all_reduce = void allreduce_fusion_kernel_oneshot_lamport<1, __nv_bfloat16, 8
TensorRT/attention = fmhaSm100fKernel_QkvBfloat16OBfloat16H64PagedKvCausalP64VarSeqQ8Kv128
TensorRT/attention = _gemm_mha_v2_0x7d506f90cde376753e5ca2590e8e79f6
TensorRT/moe routing = void tensorrt_llm::kernels::cutlass_kernels::expandInputRowsKernel<
TensorRT/convolution = trt_turing_h1688cudnn_256x64_ldg8_relu_exp_small_nhwc_tn_v1
TensorRT/gemm = trt_maxwell_sgemm_128x128_relu_tn_v1
TensorRT/gemm = bmm_E4m3_E2m1E2m1_Fp32_t128x8x512
TensorRT/pooling = sm50_xmma_pooling_coalescedC_NHWC_kMAX_3_False_execute_kernel_trt
TensorRT/layer_norm = void tensorrt_llm::kernels::generalLayerNorm<__half
TensorRT/quantization = void tensorrt_llm::kernels::quantize_with_block_size<
TensorRT/reformat = void genericReformat::copyPackedKernel<float, __half
TensorRT/pointwise = generatedNativePointwise
FlashInfer/prefill attention = void flashinfer::BatchPrefillWithPagedKVCacheKernel<
FlashInfer/decode attention = void flashinfer::BatchDecodeWithPagedKVCacheKernel<
FlashInfer/merge states = void flashinfer::PersistentVariableLengthMergeStatesKernel<8u
FlashInfer/rms_norm = void FusedAddRMSNormKernel<8, __nv_bfloat16>(T2 *)
FlashInfer/rms_norm = kernel_cutlass_kernel_flashinfernormkernelsrmsnormRMSNormKernel_object_at_
FlashInfer/kv_cache = void flashinfer::AppendPagedKVCacheKernel<128u
FlashInfer/rotary = void flashinfer::BatchQKApplyRotaryPosIdsCosSinCacheKernel<false
FlashInfer/activation = void flashinfer::activation::act_and_mul_kernel<__nv_bfloat16
FlashInfer/sampling = void flashinfer::sampling::TopKTopPSamplingFromProbKernel<1024u
AITER/all_reduce = void aiter::cross_device_reduce_2stage<__hip_bfloat16, 8>
AITER/moe routing = void aiter::grouped_topk_kernel<float
AITER/kv_cache = void aiter::concat_and_cache_mla_kernel<
AITER/attention setup = void kn_mla_reduce_v1<
AITER/attention = aiter::fmha_bwd_hd64_bf16_causal_a16_rtz_recompile
AITER/moe gemm = aiter::fmoe_bf16_blockscaleFp8_g1u1_vs_silu_32x256
AITER/split-K reduce = _gemm_afp4wfp4_reduce_kernel
AITER/gemm = _gemm_a8w8_blockscale_kernel
AITER/rms_norm = _ZN5aiter24add_rmsnorm_quant_kernelIDF16bDF16bLi256E
AITER/elementwise = void aiter::act_and_mul_kernel<
AITER/quantization = void aiter::dynamic_per_token_scaled_quant_kernel<
Composable Kernel/attention setup = void ck_tile::kentry<2, ck_tile::FmhaBwdOGradDotOKernel<
Composable Kernel/attention = _ZN7ck_tile6kentryILi2ENS_38FmhaBatchPrefillWithPagedKVCacheKernelI
Composable Kernel/rms_norm = _ZN7ck_tile6kentryILi1ENS_12Rmsnorm2dFwdI
Composable Kernel/convolution = void ck::kernel_grouped_conv_fwd_xdl_cshuffle_v3<ck::GridwiseGemm
Composable Kernel/gemm = void ck::kernel_gemm_xdl_cshuffle_v3<
hipBLASLt/split-K reduce = Cijk_SB_BiasS_HAS_ScaleAlphaVec_PostGSU4_VW4
hipBLASLt/gemm {} = Cijk_Alik_Bljk_BBS_BH_Bias_HA_S_SAV_UserArgs_MT{}x64_MI16x16x1_SN
hipBLASLt/gemm = Custom_Cijk_Alik_Bljk_F8BS_MT96x64x256_MI16x16x1
hipBLASLt/gemm = Cijk_Alik_Bljk_BBS_BH_Bi
MIOpen/batch_norm = MIOpenBatchNormFwdTrainSpatial
MIOpen/transpose = batched_transpose_32x32_half
MIOpen/tensor op = SubTensorOpWithScalar1d
MIOpen/implicit gemm = igemm_wrw_gtcx3_nhwc_bf16_bx0_ex1_bt256x128x16
MIOpen/winograd = miopenSp3AsmConv_v30_3_1_gfx9_fp16_dot2_edc_f3x2_stride2
MIOpen/direct convolution = naive_conv_nonpacked_wrw_nchw_half_double_half
MIOpen/pooling = mloPoolingG
ROCclr/fill and copy = __amd_rocclr_fillBufferAligned.kd
Transformer Engine/userbuffers = kuserbuffers_pushsendrecv
Transformer Engine/layer_norm = void transformer_engine::normalization::ln_fwd_tuned_kernel<
Transformer Engine/rms_norm = void rmsnorm_bwd_finalize_tuned_kernel<
Transformer Engine/elementwise = void transformer_engine::dgated_act_kernel<8
Transformer Engine/quantization = cast_transpose_optimized_kernel
Transformer Engine/transpose = transpose_optimized_kernel
FBGEMM/embedding backward = void split_embedding_backward_codegen_adagrad_unweighted_kernel_cta
FBGEMM/embedding forward = void split_embedding_codegen_forward_unweighted_kernel<float
FBGEMM/quantization = void fbgemm_gpu::_FP8rowwise_to_float_cuda_kernel<float>
FBGEMM/permute = void fbgemm_gpu::permute_2D_data_kernel<false, int
FBGEMM/indexing = void bounds_check_indices_kernel<long>
ONNX Runtime/layer_norm = void onnxruntime::cuda::cuApplyLayerNorm<float
ONNX Runtime/copy = void onnxruntime::cuda::_ConcatKernel<int>
ONNX Runtime/elementwise = void onnxruntime::cuda::_Fill<float, 256, 4>(float*, float, int)
ggml/attention setup = void flash_attn_combine_results<128>
ggml/attention = void flash_attn_ext_f16<128, 128
ggml/stream-K fixup = void mul_mat_q_stream_k_fixup<(ggml_type)12, 128, false>
ggml/gemv = void mul_mat_vec_q<(ggml_type)12, 1>
ggml/gemm = void mul_mat_q<(ggml_type)14, 128, false>
ggml/quantization = quantize_q8_1(float const*, void*)
ggml/rms_norm = void rms_norm_f32<1024, true>
ggml/softmax = void soft_max_f32<true, 256, 256, float>
ggml/elementwise = void k_bin_bcast<&op_add, float
ggml/copy = void k_set_rows<float, long, __half>
SGLang/attention = _fwd_grouped_kernel_stage1
SGLang/kv_cache = void store_kvcache<2048l, 4, false, long>(StoreKVCacheParams)
SGLang/batch indices = create_flashinfer_kv_indices_triton
SGLang/rms_norm = void sglang::fused_qknorm_rope_warp<128l, 128l, false, true
SGLang/elementwise = _ZN7sgl_hip10activation18act_and_mul_kernelI14__hip_bfloat16
vLLM/all_reduce = void vllm::cross_device_reduce_1stage<__nv_bfloat16, 2>
vLLM/kv_cache = void vllm::reshape_and_cache_flash_kernel<__nv_bfloat16
vLLM/batch indices = _copy_page_indices_kernel
vLLM/attention combine = void vllm::paged_attention_v2_reduce_kernel<
vLLM/attention = kernel_unified_attention_2d
vLLM/moe routing = void vllm::moe::topkGatingSoftmax<4, 128
vLLM/moe gemm = fused_moe_kernel
vLLM/weight-only gemm = void marlin::Marlin<__half
vLLM/scaled gemm = void cutlass::device_kernel<vllm::cutlass_3x_gemm<cutlass::float_e4m3_t
vLLM/skinny gemm = void wvSplitK_hf_sml_<__hip_bfloat16
vLLM/rms_norm = void rms_norm_kernel<BFloat16, 8, 2>
vLLM/rotary = void vllm::rotary_embedding_kernel<c10::BFloat16, true>
vLLM/activation = void vllm::act_and_mul_kernel<c10::Half
vLLM/quantization = void per_token_group_quant_8bit_kernel<
FlashAttention/setup and combine = void flash::flash_bwd_dot_do_o_kernel<true
FlashAttention/setup and combine = void cutlass::device_kernel<flash::FlashAttnFwdCombine<
FlashAttention/backward = void pytorch_flash::flash_bwd_dq_dk_dv_loop_seqk_parallel_kernel<
FlashAttention/split-KV forward = void flash_fwd_splitkv_kernel<Flash_fwd_kernel_traits<128
FlashAttention/forward = void device_kernel<enable_sm90_or_later<FlashAttnFwdSm90<gemm::
FlashAttention/forward = kernel_cutlass_kernel_flash_attncuteflash_fwd_sm100FlashAttentionForwardSm1
xFormers/backward = fmha_cutlassB_f16_aligned_64x64_k64_sm80
xFormers/forward = fmha_cutlassF_bf16_aligned_64x128_rf_sm80
TensorFlow/optimizer = _ZN10tensorflow7functor15ApplyAdamKernelIfEEviPT_
TensorFlow/transpose = void tensorflow::functor::SwapDimension1And2InTensor3UsingTiles<
TensorFlow/gather and scatter = void tensorflow::GatherOpKernel<float, int, true
TensorFlow/softmax = void tensorflow::GenerateNormalizedProb<float, float, 4>
TensorFlow/reduction = void tensorflow::functor::ColumnReduceKernel<float const*, float*, cub::Sum>
TensorFlow/elementwise = void Eigen::internal::EigenMetaKernel<Eigen::TensorEvaluator<
TensorFlow/elementwise = AddV2_GPU_DT_FLOAT_DT_FLOAT_kernel
cuDNN/attention setup = void cudnn::fusion::compute_dot_do_o_specialized<true, 128>
cuDNN/attention = cudnn_generated_fort_native_sdpa_sm90_flash_fprop_wgmma_f16_knob_7
cuDNN/batch_norm backward = void cudnn::batchnorm_bwtr_nhwc_semiPersist<__half
cuDNN/batch_norm = void bn_fw_inf_1C11_kernel_NCHW<float, float>
cuDNN/layer_norm = void cudnn::ln_fwd_kernel<
cuDNN/pooling = void pooling_fw_4d_kernel<float, float
cuDNN/softmax = void cudnn::ops::softmax_fw_kernel<2, float
cuDNN/rnn = void RNN_blockPersist_fp_LSTM<float
cuDNN/layout = void cudnn::engines_precompiled::nchwToNhwcKernel<__nv_bfloat16
cuDNN/workspace clear = void cudnn::ops::scalePackedTensor_kernel<float, float>
cuDNN/elementwise = void elemWiseRNNcell<float
cuDNN/convolution setup = cask_cudnn::computeWgradBOffsetsKernel
cuDNN/winograd = volta_scudnn_winograd_128x128_ldg1_ldg4_relu_tile148t_nt_v1
cuDNN/fft convolution = _Z15fft2d_r2c_16x16IfEvP6float2PKT_iiiiiiii
cuDNN/wgrad = volta_scudnn_128x128_stridedB_splitK_medium_nn_v1
cuDNN/wgrad = void Kernel<cutlass_tensorop_s1688wgrad_optimized_tf32_256x128_16x3_nhwc_align4>
cuDNN/dgrad = sm90_xmma_dgrad_implicit_gemm_f32f32_tf32f32_f32_nhwckrsc_nhwc_tilesize128x256x32
cuDNN/fprop = void cutlass__5x_cudnn::Kernel<cutlass_tensorop_bf16_s16816fprop_optimized_bf16
cuDNN/fprop = void implicit_convolve_sgemm<float, float, 1024
cuDNN/gemm = sm80_xmma_gemm_f16f16_f16f32_f32_tn_n_tilesize64x64x64_execute_kernel__5x_cudnn
cuSPARSE/product = void cusparse::csrmm_alg2_kernel<cusparse::CsrMMPolicy
cuSOLVER/factorization = void getrf_pivot<getrf_params_<double
cuBLAS/split-K reduce = void cublasLt::splitKreduce_kernel<32, 16, int, float
cuBLAS/epilogue = void epilogue::impl::globalKernel<float
cuBLAS/gemv = enable_if<!T7, void>::type kernel<int, int, float, cublasGemvParamsEx<int
cuBLAS/gemv = void gemv2T_kernel_val<int, int, float
cuBLAS/complex gemm = volta_gcgemm_32x32_nt
cuBLAS/gemm {} = ampere_bf16_s16816gemm_bf16_{}_ldg8_f2f_stages_32x5_tn
cuBLAS/gemm {} = sm90_xmma_gemm_bf16bf16_bf16f32_f32_tn_n_tilesize{}x64_warpgroupsize2x1x1
cuBLAS/gemm {} = nvjet_sm100_tst_{}_64x4_2x1_v_bz_TNT
cuBLAS/gemm = nvjet_tst_144x128_64x8_2x1_v_bz_bias_TNN
cuBLAS/triangular = void trsm_left_kernel<int, double
cuBLAS/dot and norm = void dot_kernel<float, 128, 0, cublasDotParams<cublasGemvTensor
cuBLAS/axpy and scal = void axpy_kernel_val<float, float>
CUTLASS/attention = void cutlass::device_kernel<cutlass::fmha::kernel::Sm100FmhaFwdKernel
CUTLASS/split-K reduce = void cutlass::Kernel<cutlass::reduction::kernel::ReduceSplitK<
CUTLASS/convolution = void cutlass::Kernel<cutlass::conv::kernel::ImplicitGemmConvolution<
CUTLASS/grouped gemm = void cutlass::Kernel<cutlass::gemm::kernel::GemmGrouped<
CUTLASS/gemm {} = void cutlass::Kernel2<cutlass_80_tensorop_s1688gemm_{}_32x3_tn_align1>
CUTLASS/gemm {} = cutlass3x_sm100_tensorop_s256x256x16gemm_bf16_bf16_f32_bf16_bf16_{}x64_0_tnn
CUTLASS/gemm 128x64 = void Kernel<Gemm<MmaMultistage<GemmShape<(int)128, (int)64, (int)32>
CUTLASS/gemm 64x128 = device_kernel<GemmUniversal<tuple<C<2>, C<1>, C<1>>, tuple<C<64>, C<128>, C<8>
CUTLASS/gemm = _ZN7cutlass13device_kernelINS_4gemm6kernel13GemmUniversalIN4cute5tup
Apex/layer_norm = void cuComputePartGradGammaBeta<float, float, true>
Apex/softmax = void scaled_upper_triang_masked_softmax_warp_forward<c10::Half
Apex/multi_tensor = void multi_tensor_apply_kernel<TensorListMetadata<4>, AdamFunctor<float>
ATen/all_reduce = void multimem_all_reduce_kernel<c10::BFloat16, 16>
ATen/all_reduce = void two_shot_all_reduce_kernel<c10::BFloat16, 16, 8>
ATen/copy = void at::native::unrolled_elementwise_kernel<at::native::direct_copy_kernel_cuda(
ATen/add = void at::native::vectorized_elementwise_kernel<4, at::native::CUDAFunctor_add<float>
ATen/mul = void vectorized_elementwise_kernel<4, AUnaryFunctor<float, float, float, MulFunctor<
ATen/div = void elementwise_kernel<128, 2, gpu_kernel_impl<BinaryFunctor<float, DivFunctor<
ATen/fill = void at::vectorized_elementwise_kernel<4, at::FillFunctor<int>
ATen/gelu = void vectorized_elementwise_kernel<4, GeluBackwardCUDAKernelImpl(
ATen/silu = void vectorized_elementwise_kernel<4, silu_kernel(
ATen/relu and clamp = void vectorized_elementwise_kernel<8, launch_clamp_scalar(
ATen/dropout = void at::native::(anonymous namespace)::fused_dropout_kernel_vec<float
ATen/random = void at::<unnamed>::distribution_elementwise_grid_stride_kernel<float, 4
ATen/batch_norm = void at::native::batch_norm_collect_statistics_kernel<
ATen/group_norm = void at::native::ComputeInternalGradientsCUDAKernel<float>
ATen/elementwise = void at::native::vectorized_elementwise_kernel<4, at...
ATen/layer_norm backward = void at::native::cuComputePartGradGammaBeta<float, float, true>
ATen/layer_norm = void at::native::vectorized_layer_norm_kernel<float, float, false>
ATen/softmax = void at::native::cunn_SoftMaxForward<4, c10::Half, float>
ATen/loss = void at::native::nll_loss_forward_reduce_cuda_kernel_2d<float
ATen/sum and mean = void reduce_kernel<512, 1, ReduceOp<float, MeanOps<float
ATen/reduction = void at::native::reduce_kernel<512, 1, at::native::ReduceOp<float, ArgMaxOps<
ATen/fused optimizer = void at::native::multi_tensor_apply_kernel<FusedOptimizerTensorListMetadata<4
ATen/foreach = void at::native::multi_tensor_apply_kernel<TensorListMetadata<2>, UnaryOpFunctor<
ATen/pooling = void at::native::max_pool_backward_nchw<float, float>
ATen/convolution = void at::native::conv_depthwise2d_forward_kernel<3, float
ATen/resize = void at::native::upsample_bilinear2d_out_frame<float, float>
ATen/embedding = void at::native::EmbeddingBag_updateOutputKernel_sum_mean<float, long>
ATen/top_k = void at::native::mbtopk::gatherTopK<float
ATen/sort = void at::native::radixSortKVInPlace<-2, -1
ATen/indexing = void at::native::index_elementwise_kernel<128, 4
ATen/cat = void at::native::CatArrayBatchedCopy_contig<
ATen/pad and roll = void at::native::roll_cuda_kernel<float>
ATen/scan = void at::native::tensor_kernel_scan_innermost_dim<float
CUB/sort = void at_cuda_detail::cub::DeviceRadixSortOnesweepKernel<
CUB/select = void cub::DeviceSelectSweepKernel<
CUB/reduce = void cub::DeviceReduceSingleTileKernel<
CUB/scan = void rocprim::detail::trampoline_kernel<rocprim::detail::wrapped_scan_config<
CUB/for_each = void thrust::cuda_cub::core::_kernel_agent<thrust::cuda_cub::__parallel_for::
cuFFT/fft = void regular_fft_factor<256u, EPT<8u>, 32u
other/gemm = gemm_kernel(int, int, float*, float*)
other/gemm = matmul_kernel
other/convolution = convolution3D_kernel(float*, float*, int)
other/attention = attention_forward_kernel1(float*)
other/normalization = rmsnorm_kernel
other/softmax = softmax_forward_kernel2(float*)
other/reduction = reduce_kernel(float*, int)
other/elementwise = elementwise_kernel(float*)
other/pooling = pool_forward(float*)
other/indexing = gather_rows(float*)
other/data_movement = transposeCoalesced(float*, float*, int, int)
other/sort_scan = bitonicSortShared1(unsigned int*)
other/optimizer = adamw_kernel2(float*)
other/quantization = quantize_features_kernel
other/fft = fft_rtc_fwd_len64_factors_4_4_4
other/other = void kernel<float>(float*)
other/other = fusion_energy_step
other/communication = nvshmemi_proxy_rma_entrypoint
)";

TEST(Dictionary, EveryFamilyHasAnExampleThatLandsInIt) {
  std::set<std::string> unreached;
  for (const Family& family : Families()) unreached.insert(family.name);
  const auto check = [&](const std::string& family, const std::string& kernel) {
    EXPECT_EQ(FindFamily(ParseKernelName(kernel)).name, family) << kernel;
    unreached.erase(family);
  };
  std::istringstream lines{std::string(Trim(kFamilyExamples))};
  for (std::string line; std::getline(lines, line);) {
    const size_t middle = line.find(" = ");
    const std::string family = line.substr(0, middle);
    const std::string kernel = line.substr(middle + 3);
    const size_t tile = family.find("{}");
    if (tile == kNowhere) {
      check(family, kernel);
      continue;
    }
    for (const Family& tiled : Families()) {
      if (tiled.name.starts_with(family.substr(0, tile)))
        check(tiled.name, fmt::format(fmt::runtime(kernel), tiled.name.substr(tile)));
    }
  }
  EXPECT_THAT(unreached, testing::IsEmpty());
}

}  // namespace
}  // namespace penrose::trace
