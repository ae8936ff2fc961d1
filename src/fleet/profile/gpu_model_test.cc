#include "fleet/profile/gpu_model.h"

#include <gtest/gtest.h>

namespace penrose::profile {
namespace {

TEST(GpuModel, OnlyListedModelsAreNamed) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"NVIDIA A100-SXM4-80GB", "A100"},
      {"NVIDIA A10", "A10"},
      {"NVIDIA GH200 480GB", "GH200"},
      {"NVIDIA L40S", "L40S"},
      {"AMD Instinct MI300X VF", "MI300X"},
      {"NVIDIA GeForce RTX 2080 Ti", "RTX 2080"},
      {"NVIDIA RTX A1000", "unknown"},
      {"Prototype board 7 of lab 3", "unknown"},
      {"", "unknown"}};
  for (const auto& [device, model] : cases)
    EXPECT_EQ(GpuModel::FromDeviceName(device).name(), model);
  EXPECT_EQ(GpuModel::FromDeviceName("H100").id(), 14);
  EXPECT_EQ(GpuModel::FromId(5000), GpuModel());
}

}  // namespace
}  // namespace penrose::profile
