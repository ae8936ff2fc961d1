#include "trace/timeline/steps.h"

#include "support/fixtures.h"
#include "trace/timeline/labels.h"

namespace penrose::timeline {
namespace {

TEST(Labels, LeaveOutWhatChanges) {
  EXPECT_EQ(LabelOf("ProfilerStep#512"), "ProfilerStep#N");
  EXPECT_EQ(LabelOf("aten::conv2d, seq = 4, op_id = 9"), "aten::conv2d");
  EXPECT_EQ(LabelOf("cudaMalloc_v3020"), "cudaMalloc");
  EXPECT_EQ(LabelOf("fp16 blocks.12 request9041"), "fp16 blocks.N requestN");
  EXPECT_EQ(StepEvidenceOf("Iteration N"), StepEvidence::kNamedStep);
  EXPECT_EQ(StepEvidenceOf("BatchNorm"), StepEvidence::kNone);
  EXPECT_EQ(StepEvidenceOf("Iterator::Model"), StepEvidence::kNone);
  EXPECT_EQ(StepEvidenceOf("data_loading"), StepEvidence::kOpensStep);
}

TEST(Steps, FollowTheMarksOfTheThreadThatHasMost) {
  const std::array<uint32_t, 3> process_of_lane = {0, 0, 1};
  const std::vector<Record> marks = {
      {20, 31, 0, 1, 0}, {0, 10, 0, 1, 0}, {30, 40, 0, 1, 0}, {1, 99, 0, 0, 0}, {5, 6, 0, 2, 0}};
  const auto steps = [&](StepEvidence evidence) {
    return FindSteps(marks, evidence, process_of_lane);
  };
  EXPECT_EQ(steps(StepEvidence::kProfilerStep),
            (std::vector<Step>{{0, 0, 10}, {0, 20, 31}, {0, 31, 40}, {1, 5, 6}}));
  EXPECT_EQ(steps(StepEvidence::kOpensStep), (std::vector<Step>{{0, 0, 20}, {0, 20, 30}}));
  EXPECT_EQ(steps(StepEvidence::kClosesStep), (std::vector<Step>{{0, 10, 31}, {0, 31, 40}}));
  EXPECT_TRUE(IsInStep(steps(StepEvidence::kNamedStep), 0, 9));
  EXPECT_FALSE(IsInStep(steps(StepEvidence::kNamedStep), 0, 10));
  EXPECT_FALSE(IsInStep(steps(StepEvidence::kNamedStep), 1, 9));
}

}  // namespace
}  // namespace penrose::timeline
