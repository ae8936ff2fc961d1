#include "trace/kernels/kernel_class.h"

#include <optional>

#include "trace/kernels/word_search.h"

namespace penrose::trace {
namespace {

using enum KernelClass;

struct Rule {
  KernelClass kernel_class;
  // For PatternSearch, over ToWords().
  std::string_view patterns;
};

// The first rule that matches decides, so exceptions stand before the words that they contain.
constexpr auto kRules = std::to_array<Rule>({
    // Inductor's kernels list every operator that they touch; the prefix says what they do.
    {kElementwise, "_triton_poi_"},
    {kOptimizer, "_triton_for_"},

    {kCommunication, R"(
        _nccl _rccl _msccl _nvshmem _all_reduce allreduce _all_gather allgather _reduce_scatter
        reducescatter _all_to_all alltoall _cross_device_reduce _deep_ep_ _userbuffers_)"},

    // Helpers that are named after the library or operator that they serve.
    {kDataMovement, R"(
        _reshape_and_cache _concat_and_cache _store_kv _set_kv_buffer _append_paged_kv)"},
    {kIndexing, "_kv_indices_ _page_indices_"},
    {kElementwise, "rotary _rope_ _mrope_ _act_and_mul _silu_and_mul _gelu_and_mul"},
    {kNormalization, "_batch_norm_update_stats"},

    {kAttention, R"(
        attention _attn fmha _flash_fwd _flash_bwd _flash_mla _sdpa _mha_ _mla_ _paged_kv
        _prefill_with _decode_with _merge_state _fwd_grouped_kernel_stage _flash_prepare
        _aiter_pa_ _bwd_kernel_dk _bwd_kernel_dq _bwd_preprocess _delta_rule)"},
    {kNormalization, R"(
        batchnorm layernorm rmsnorm groupnorm instancenorm _batch_norm _layer_norm _rms_norm
        _rmsnorm _group_norm _instance_norm _weight_norm _bn_fw _bn_bw _ln_fwd _ln_bwd _lrn_
        _rowwise_moments _gamma_beta _fused_params _compute_internal_gradients
        _cu_compute_grad_input _l2norm)"},
    {kSoftmax, "softmax _soft_max _generate_normalized_prob"},
    {kReduction, "_triton_red_ _triton_per_"},
    {kPooling, R"(
        _pool_ _pooling maxpool avgpool _pool1d _pool2d _pool3d _adaptive_average _adaptive_max)"},

    // cuDNN and MIOpen also convolve through GEMMs, FFTs and Winograd transforms.
    {kDataMovement, R"(
        _nchw_to_nhwc _nhwc_to_nchw _tensor_transform _nhwc_add_padding _convert_tensor)"},
    {kConvolution, R"(
        _conv_ _conv1d _conv2d _conv3d _conv2_ _3dconv convolution _convolve fprop dgrad wgrad
        winograd _implicit_gemm scudnn hcudnn dcudnn 884cudnn 1688cudnn 16816cudnn _cask_cudnn
        _igemm_fwd _igemm_bwd _igemm_wrw im2col col2im _im2_col _im2d2_col _col2_im vol2col
        depthwise _flip_filter _fft1d_r2c _fft1d_c2r _fft2d_r2c _fft2d_c2r _fft3d_r2c _fft3d_c2r
        _dse_ _pointwise_mult_and_sum_complex _conv1x1 _conv3x3 _miopen_conv)"},
    {kGemm, R"(
        gemm gemv matmul _mat_mul _nvjet_ _cijk_ _bmm_ _mm_ _addmm _xmma_ _split_kreduce
        _splitk_reduce _cublas_lt_ _marlin _machete _fused_moe _fmoe_ _wv_split _triton_tem_
        _mul_mat syrk trsm trmm _symm_ _post_gsu _moe_q csrmm csrmv spmm spmv _block_persist_
        _rnn_persist)"},
    {kFft, "_fft fft_ _dp_radix _sp_radix"},

    // Embedding updates name their optimiser, and belong with their look-ups.
    {kIndexing, "embedding _embs_"},
    {kOptimizer, R"(
        _multi_tensor_ _adam _lamb_ _sgd_ _adagrad _rmsprop _optimizer _amp_update_scale)"},
    {kQuantization, "_quant_ _quantiz _dequant _qparam _fp8rowwise _cvt_fp"},
    {kSortScan, R"(
        _sort radixsort bitonic _scan_ _cumsum _prefix_sum topk _top_k _top_p _searchsorted
        _unique_ _device_select _device_compact _device_partition _lookback _nms_)"},
    {kIndexing, R"(
        _index _indices _gather _scatter _routing _moe_align _moe_dev_ _masked_select _take_
        _nonzero _moe_fused_gate _compute_grad_weight _partial_segment _partials_per_segment
        _roi_align)"},
    {kDataMovement, R"(
        transpose _permute _cat_array _concat _copy_ _memcpy _memset _pad_ _pad1d _pad2d _pad3d
        _padding _swap_dimension _shuffle_in_tensor _roll_ _flip_ _rocclr_ _slice_ _repeat_)"},
    {kReduction, R"(
        _reduce reduction _loss _criterion _cross_entropy _sum_ _dot_ _nrm2 _asum _argmax
        _argmin _iamax _histogram _bias_grad _cleanup_segments _lpnorm)"},
    {kElementwise, R"(
        elementwise pointwise _eigen_meta_kernel _sub_tensor_op _op_tensor _op1d_ _op2d_ _op4d_
        _scale_packed_tensor _add_tensor _set_tensor _dropout _activation _relu _gelu _silu
        _swiglu _sigmoid _tanh _bias_ _fill_ _clamp _cast_ _axpy _scal_ _random _distribution
        _curand _upsample _grid_sampler _triu _tril _epilogue _for_each _element_wise _elem_wise
        _lstm_cell _gru_cell _masked_scale _gated_act _unary_ _binary_ _miopen_neuron
        _miopen_active)"},
});

std::optional<KernelClass> Match(std::string_view text) {
  const PatternSearch words(ToWords(text));
  for (const Rule& rule : kRules) {
    if (words.HasAny(rule.patterns)) return rule.kernel_class;
  }
  return std::nullopt;
}

}  // namespace

// Where the function is only a launcher, such as cutlass::Kernel, its arguments name the work.
KernelClass Classify(const KernelName& name) {
  // Bare names by custom: Triton's attention tutorial and its many copies, and Inductor's unnamed
  // kernels, most of which are pointwise.
  if (name.function == "_fwd_kernel" || name.function == "_bwd_kernel") return kAttention;
  if (name.function == "triton_" || name.function.starts_with("triton__")) return kElementwise;
  if (const auto by_function = Match(name.function)) return *by_function;
  return Match(name.template_arguments).value_or(kOther);
}

}  // namespace penrose::trace
