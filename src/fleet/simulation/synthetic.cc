#include "fleet/simulation/synthetic.h"

#include <cmath>

#include "common/base/random.h"

namespace penrose::simulation {
namespace {

constexpr int kIterations = 20;
constexpr int64_t kCuda13 = 13000;

// How a kind of kernel is launched, and how hard it drives the hardware, in percent.
struct KernelTraits {
  int64_t block_threads;
  int64_t registers;
  int64_t shared_bytes;
  double dram;
  double sm;
  double tensor;
  double occupancy;
  double l2_hit_rate;
};

constexpr KernelTraits kTensorBound = {384, 168, 200'000, 30, 85, 72, 18, 78};
constexpr KernelTraits kComputeBound = {256, 96, 32'768, 22, 80, 0, 35, 70};
constexpr KernelTraits kMemoryBound = {128, 32, 0, 80, 25, 0, 82, 40};
constexpr KernelTraits kWeightBound = {256, 128, 120'000, 76, 35, 22, 15, 18};
constexpr KernelTraits kLatencyBound = {512, 48, 4096, 6, 8, 0, 24, 55};

struct Step {
  std::string_view kernel;
  double microseconds;
  KernelTraits traits;
};

struct ProgramSpec {
  std::string_view name;
  std::string_view device;
  // An iteration copies its input, runs `layer` `layers` times, and then `tail`.
  int64_t input_bytes;
  int layers;
  std::vector<Step> layer;
  std::vector<Step> tail;
  double gap_microseconds;
  int64_t driver = kCuda13;
  // As in Workload.
  std::vector<double> uptake;
};

std::vector<ProgramSpec> ProgramSpecs() {
  return {
      {"synthetic-llm-training",
       "H100",
       1 << 20,
       32,
       {{"vllm::rms_norm_kernel<c10::BFloat16>", 60, kMemoryBound},
        {"nvjet_tst_256x128_TNT", 900, kTensorBound},
        {"flash_fwd_kernel<cutlass::bfloat16_t>", 520, kTensorBound},
        {"nvjet_qqtst_128x256_TNN", 640, kTensorBound},
        {"at::native::elementwise_kernel<silu_kernel<c10::BFloat16>>", 110, kMemoryBound},
        {"flash_bwd_kernel<cutlass::bfloat16_t>", 1100, kTensorBound}},
       {{"ncclDevKernel_AllReduce_Sum_bf16_RING_LL", 16000, kLatencyBound},
        {"at::native::multi_tensor_apply_kernel<FusedAdamMathFunctor<float>>", 7000, kMemoryBound}},
       2},
      {"synthetic-llm-decoding",
       "B200",
       4096,
       40,
       {{"vllm::fused_add_rms_norm_kernel<c10::BFloat16>", 4, kLatencyBound},
        {"vllm::scaled_fp8_quant_kernel<c10::Float8_e4m3fn>", 3, kLatencyBound},
        {"nvjet_qqtst_64x8_TNT", 22, kWeightBound},
        {"vllm::paged_attention_v1_kernel<c10::BFloat16>", 38, kMemoryBound},
        {"cutlass3x_sm100_bstensorop_gemm_e2m1_128x128x256", 30, kWeightBound}},
       {{"softmax_warp_forward<float>", 25, kMemoryBound},
        {"flashinfer::sampling::TopKSamplingFromProbKernel<float>", 40, kLatencyBound}},
       5},
      {"synthetic-image-training",
       "A100",
       150 << 20,
       50,
       {{"sm80_xmma_fprop_implicit_gemm_tf32f32", 260, kTensorBound},
        {"cudnn::bn_fw_tr_1C11_kernel_NCHW<float>", 120, kMemoryBound},
        {"at::native::elementwise_kernel<threshold_kernel_impl<float>>", 60, kMemoryBound},
        {"sm80_xmma_wgrad_implicit_gemm_tf32f32", 340, kTensorBound}},
       {{"at::native::max_pool_forward_nchw<float>", 900, kMemoryBound},
        {"at::native::nll_loss_forward_reduce_cuda_kernel_2d<float>", 12, kLatencyBound}},
       6},
      {"synthetic-recommender",
       "A100",
       24 << 20,
       6,
       {{"split_embedding_codegen_forward_unweighted_kernel<float>", 420, kMemoryBound},
        {"DeviceRadixSortOnesweepKernel<long>", 90, kMemoryBound},
        {"ampere_sgemm_128x64_tn", 210, kComputeBound},
        {"CatArrayBatchedCopy<float>", 35, kMemoryBound}},
       {{"ncclDevKernel_SendRecv", 2200, kLatencyBound}},
       40},
      {"synthetic-diffusion",
       "MI300X",
       2 << 20,
       24,
       {{"igemm_fwd_gtcx3_nhwc_fp16_bt128x128", 380, kTensorBound},
        {"at::native::RowwiseMomentsCUDAKernel<c10::Half>", 70, kMemoryBound},
        {"ck_tile::kentry<FmhaFwdKernel<c10::Half>>", 450, kTensorBound},
        {"Cijk_Ailk_Bljk_HHS_MT128x128", 190, kTensorBound}},
       {{"at::native::upsample_nearest2d_out_frame<c10::Half>", 300, kMemoryBound}},
       3},
      {"synthetic-fluid-solver",
       "V100",
       8 << 20,
       10,
       {{"advect_velocity(double*, int)", 1500, kMemoryBound},
        {"regular_fft<double>", 700, kComputeBound},
        {"transpose_tiles(double*)", 320, kMemoryBound},
        {"dot_kernel<double>", 45, kMemoryBound}},
       {},
       9},
  };
}

// Moves a growing share of a program's GPUs to a copy of it, which the caller then alters.
ProgramSpec& AddSuccessor(std::vector<ProgramSpec>& specs, size_t original,
                          const std::array<double, kSyntheticWeeks>& uptake) {
  ProgramSpec successor = specs[original];
  for (const double share : uptake) {
    successor.uptake.push_back(share);
    specs[original].uptake.push_back(1 - share);
  }
  return specs.emplace_back(successor);
}

std::vector<ProgramSpec> ProgramSpecsWithExtras() {
  std::vector<ProgramSpec> specs = ProgramSpecs();
  ProgramSpec newer = specs[0];
  newer.device = "B200";
  for (Step& step : newer.layer) step.microseconds *= step.traits.tensor > 0 ? 0.4 : 0.55;
  specs.push_back(newer);
  specs.push_back(
      {"synthetic-speech-serving",
       "H100",
       64 << 10,
       60,
       {{"gemv2T_kernel_val<__half>", 7, kLatencyBound},
        {"at::native::lstm_cell_forward<c10::Half>", 3, kLatencyBound},
        {"at::native::elementwise_kernel<tanh_kernel_cuda<c10::Half>>", 2, kLatencyBound}},
       {{"cunn_SoftMaxForward<c10::Half>", 6, kLatencyBound}},
       9});

  std::vector<Step>& in_fp8 = AddSuccessor(specs, 0, {0, 0.1, 0.5, 0.9}).layer;
  in_fp8[1] = {"nvjet_qqtst_256x128_TNT", 520, kTensorBound};
  in_fp8[2] = {"flash_fwd_kernel<cutlass::float_e4m3_t>", 380, kTensorBound};
  in_fp8[5] = {"flash_bwd_kernel<cutlass::float_e4m3_t>", 850, kTensorBound};

  ProgramSpec& regressed = AddSuccessor(specs, 1, {0, 0, 0.6, 1});
  regressed.driver = kCuda13 + 10;
  regressed.layer[3].microseconds *= 2.5;
  return specs;
}

class EventGenerator {
 public:
  EventGenerator(const ProgramSpec& spec, trace::EventSink& sink) : spec_(&spec), sink_(&sink) {}

  void Generate() {
    sink_->OnDevice(0, spec_->device);
    if (!spec_->device.starts_with("MI")) sink_->OnDriver(spec_->driver);
    for (int iteration = 0; iteration < kIterations; ++iteration) {
      // At about 20 bytes a nanosecond.
      const int64_t copy_ns = 2000 + (spec_->input_bytes / 20);
      sink_->OnCopy({trace::CopyKind::kHostToDevice, {}, now_ns_, copy_ns, spec_->input_bytes});
      now_ns_ += copy_ns;
      for (int layer = 0; layer < spec_->layers; ++layer) {
        for (const Step& step : spec_->layer) Launch(step);
      }
      for (const Step& step : spec_->tail) Launch(step);
    }
  }

 private:
  // Within a factor of 2^`octaves` either way.
  double Vary(double value, double octaves) {
    return value * std::exp2(octaves * (random_.DrawFraction() - random_.DrawFraction()));
  }

  void Launch(const Step& step) {
    const KernelTraits& kind = step.traits;
    now_ns_ += std::llround(1000 * Vary(spec_->gap_microseconds, 2));
    const int64_t duration_ns = std::llround(1000 * Vary(step.microseconds, 1));
    sink_->OnKernel({.name = step.kernel,
                     .start_ns = now_ns_,
                     .duration_ns = duration_ns,
                     .grid_blocks = 1 + (duration_ns / kind.registers),
                     .block_threads = kind.block_threads,
                     .registers_per_thread = kind.registers,
                     .shared_bytes = kind.shared_bytes,
                     .counters = {Vary(kind.dram, 0.3), Vary(kind.sm, 0.3), Vary(kind.tensor, 0.3),
                                  Vary(kind.occupancy, 0.3), Vary(kind.l2_hit_rate, 0.3)}});
    now_ns_ += duration_ns;
  }

  const ProgramSpec* spec_;
  trace::EventSink* sink_;
  SeededRandom random_{1};
  int64_t now_ns_ = 0;
};

}  // namespace

std::vector<Workload> SyntheticWorkloads(const profile::Layout& layout, uint64_t fingerprint_seed,
                                         bool has_extras) {
  std::vector<Workload> workloads;
  for (const ProgramSpec& spec : has_extras ? ProgramSpecsWithExtras() : ProgramSpecs()) {
    profile::Observer observer(layout);
    EventGenerator(spec, observer).Generate();
    workloads.push_back({.name = std::string(spec.name),
                         .observation = observer.Finish(fingerprint_seed),
                         .uptake = spec.uptake});
  }
  return workloads;
}

std::vector<Program> SyntheticPrograms() {
  std::vector<Program> programs;
  for (const ProgramSpec& spec : ProgramSpecs()) {
    ProgramRecorder recorder;
    EventGenerator(spec, recorder).Generate();
    programs.push_back(recorder.Finish(std::string(spec.name)).value_or(Program()));
  }
  return programs;
}

}  // namespace penrose::simulation
