#include "trace/kernels/precision.h"

#include <optional>
#include <span>

#include "common/base/text.h"
#include "trace/kernels/word_search.h"

namespace penrose::trace {
namespace {

using enum Precision;

struct Spelling {
  Precision precision;
  std::string_view text;
};

// For PatternSearch, over ToWords(). Narrowest first.
constexpr auto kFormats = std::to_array<Spelling>({
    {kMixed,
     "w4a16 w8a16 w4a8 a16w4 a16w8 a8w4 _marlin _machete _awq _gptq _mixed_input _fp_a_int_b "
     "f16xmxfp4 f16xfp8 fp8xmxfp4 e2m1_mx_e4m3 e4m3_mx_e2m1_fp"},
    {kFp4, "e2m1 _e2_m1 fp4 _float4_e _f4_"},
    {kFp8, "e4m3 e5m2 _e4_m3 _e5_m2 fp8 _float8 _f8_ _bf8_"},
    {kInt8, "_int8 _i8_ i8i8 _s8_ _imma i8816 i16832"},
    {kBf16, "bf16 bfloat16 _bhalf"},
    {kFp16, "fp16 f16 _half _float16 hgemm hcudnn h884 h1688 h16816 s884"},
    {kTf32, "tf32 tfloat32 _tensorop_s1688 _tensorop_c1688"},
    {kFp32, "fp32 f32 _float_ _float2_ _float4_ _float32 sgemm sgemv scudnn cgemm"},
    {kFp64, "fp64 f64 _double_ _double2_ _float64 dgemm dgemv dcudnn zgemm d884 z884"},
});

// Tensile (rocBLAS, hipBLASLt): Cijk_Ailk_Bljk_<types>_..., the inputs' type first.
constexpr auto kTensileTypes = std::to_array<Spelling>({{kFp8, "F8"},
                                                        {kFp8, "B8"},
                                                        {kFp4, "F4"},
                                                        {kInt8, "I8"},
                                                        {kInt8, "4xi8"},
                                                        {kBf16, "B"},
                                                        {kFp16, "H"},
                                                        {kFp32, "S"},
                                                        {kFp32, "C"},
                                                        {kFp64, "D"},
                                                        {kFp64, "Z"}});

// cuBLAS: nvjet_[smNN_]<types>_..., the inputs' type first. NVIDIA does not document the letters;
// these are the ones that public traces of known models show.
constexpr auto kNvjetTypes = std::to_array<Spelling>(
    {{kBf16, "t"}, {kFp16, "h"}, {kTf32, "s"}, {kFp8, "q"}, {kFp8, "r"}, {kFp4, "o"}});

std::string_view AfterFields(std::string_view text, int fields) {
  for (; fields > 0; --fields) text.remove_prefix(std::min(text.find('_'), text.size() - 1) + 1);
  return text;
}

Precision ByPrefix(std::string_view code, std::span<const Spelling> types) {
  for (const Spelling& type : types) {
    if (code.starts_with(type.text)) return type.precision;
  }
  return kUnknown;
}

Precision Narrowest(std::string_view text) {
  std::string words = ToWords(text);
  // vLLM's enumeration has this name whatever its value.
  constexpr std::string_view kCacheType = "_fp8_kvcache_data_type";
  for (size_t at = words.find(kCacheType); at != std::string::npos;
       at = words.find(kCacheType, at)) {
    words.replace(at, kCacheType.size(), kCacheType.size(), '_');
  }
  const PatternSearch search(std::move(words));
  for (const Spelling& format : kFormats) {
    if (search.HasAny(format.text)) return format.precision;
  }
  return kUnknown;
}

// Scalar parameters say nothing of the data.
std::string PointerParameters(std::string_view parameters) {
  std::string kept;
  while (!parameters.empty()) {
    const std::string_view parameter = parameters.substr(0, parameters.find(','));
    if (Contains(parameter, "*") || Contains(parameter, "<")) (kept += parameter) += ' ';
    parameters.remove_prefix(std::min(parameter.size() + 1, parameters.size()));
  }
  return kept;
}

}  // namespace

Precision FindPrecision(const KernelName& name) {
  const std::string_view function = name.function;
  if (const size_t at = function.find("Cijk_A"); at != std::string_view::npos) {
    return ByPrefix(AfterFields(function.substr(at), 3), kTensileTypes);
  }
  if (function.starts_with("nvjet_")) {
    return ByPrefix(AfterFields(function, function.starts_with("nvjet_sm") ? 2 : 1), kNvjetTypes);
  }
  // In a function's own name, "half" and "double" may be plain English, so its pointers come first.
  const Precision by_pointers = Narrowest(PointerParameters(name.parameters));
  if (by_pointers != kUnknown && PatternSearch(ToWords(function)).HasAny("_half _double_"))
    return by_pointers;
  const Precision named = Narrowest(name.function + name.template_arguments);
  return named != kUnknown ? named : by_pointers;
}

}  // namespace penrose::trace
