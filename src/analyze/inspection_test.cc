#include "analyze/inspection.h"

#include "support/fixtures.h"

namespace penrose::analyze {
namespace {

TEST(Inspection, ListsClassesLibrariesAndFamiliesByTime) {
  trace::Summary summary;
  summary.OnKernel({.name = "elementwise_kernel", .duration_ns = 50});
  summary.OnKernel({.name = "elementwise_kernel", .duration_ns = 50});
  summary.OnKernel({.name = "ampere_sgemm_128x64_tn", .duration_ns = 300});
  EXPECT_THAT(InspectionToText(Inspect(summary, {.format = "made up"})),
              testing::EndsWith("Device 0        name not recorded\n"
                                "\n"
                                "Class        Kernels  Kernel time\n"
                                "gemm               1        75.0%\n"
                                "elementwise        2        25.0%\n"
                                "\n"
                                "Library  Kernels  Kernel time\n"
                                "cuBLAS         1        75.0%\n"
                                "other          2        25.0%\n"
                                "\n"
                                "Family              Kernels  Kernel time\n"
                                "cuBLAS/gemm 128x64        1        75.0%\n"
                                "other/elementwise         2        25.0%\n"));
}

TEST(Inspection, HasNoTimesForKernelsWithoutDurations) {
  trace::Summary summary;
  summary.OnKernel({.name = "ampere_sgemm_128x64_tn"});
  const Inspection inspection = Inspect(summary, {});
  EXPECT_THAT(InspectionToJson(inspection).dump(),
              testing::HasSubstr(R"("classes":{"gemm":{"kernels":1,"kernel_ns":null}})"));
  EXPECT_EQ(InspectionToJson(inspection).at("libraries").dump(),
            R"([{"library":"cuBLAS","kernels":1,"kernel_ns":null,"share":null}])");
  EXPECT_EQ(InspectionToJson(inspection).at("families").dump(),
            R"([{"family":"cuBLAS/gemm 128x64","library":"cuBLAS","class":"gemm","kernels":1,)"
            R"("kernel_ns":null,"share":null}])");
  EXPECT_THAT(InspectionToText(inspection), testing::HasSubstr("Class  Kernels\ngemm         1\n"));
}

}  // namespace
}  // namespace penrose::analyze
