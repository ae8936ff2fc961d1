#include "analyze/short_names.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

namespace penrose::analyze {
namespace {

// In the order given.
std::vector<std::string> Shortened(const std::vector<std::string>& kernels) {
  const auto by_kernel = ShortNamesOf({kernels.begin(), kernels.end()});
  std::vector<std::string> names;
  names.reserve(kernels.size());
  for (const std::string& kernel : kernels) names.push_back(by_kernel.at(kernel));
  return names;
}

std::string Elementwise(std::string_view functor) {
  return fmt::format(
      "void at::native::vectorized_elementwise_kernel<4, at::native::BinaryFunctor<float, float, "
      "float, {}>>(int)",
      functor);
}

TEST(ShortNames, LackParametersAndTheCommonestNamespace) {
  EXPECT_THAT(Shortened({"void at::native::fill<float>(float*, int)", "gemm"}),
              testing::ElementsAre("fill<float>", "gemm"));
}

TEST(ShortNames, ThoseCutAlikeSayWhereTheyDiffer) {
  using testing::EndsWith;
  EXPECT_THAT(Shortened({Elementwise("detail::Mul<float>"), Elementwise("binary::Div<float>"),
                         Elementwise("binary::Div<c10::Half>"), Elementwise("Opaque<4>"),
                         Elementwise("Opaque<8>"), Elementwise("f()::{lambda()#7}::g(long)"),
                         Elementwise("f()::{lambda()#9}::g(int)")}),
              testing::ElementsAre(EndsWith("... [Mul]"), EndsWith("... [Div, float]"),
                                   EndsWith("... [Div, Half]"), EndsWith("... [Opaque, Opaque 4]"),
                                   EndsWith("... [Opaque, Opaque 8]"), EndsWith("... [f, long]"),
                                   EndsWith("... [f, int]")));
  const std::string settings =
      "Cijk_Ailk_Bljk_BBS_BH_Bias_HAS_SAV_UserArgs_MT256x256x64_MI16x16x1_";
  EXPECT_THAT(Shortened({settings + "WGM8_SK3", settings + "WGM1_SK3"}),
              testing::ElementsAre(EndsWith("... [WGM8]"), EndsWith("... [WGM1]")));
}

TEST(ShortNames, AreNumberedWhereNoWordDiffers) {
  EXPECT_THAT(Shortened({"f(a::T)", "f(b::T)"}), testing::ElementsAre("f", "f #2"));
}

}  // namespace
}  // namespace penrose::analyze
