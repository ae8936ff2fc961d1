#include "common/base/text.h"
#include "tee/calibration.h"
#include "tee/ddp.h"
#include "tee/leave_one_out.h"
#include "tee/made_trace_test.h"
#include "tee/prediction.h"

namespace penrose::tee {
namespace {

Workload RealWorkload(const std::string& file) {
  return ReadWorkload(test::SharedFolder() / "traces" / file);
}

std::vector<Pair> RealPairs() {
  std::vector<Pair> pairs;
  for (const test::TsvRow& row : test::ReadManifest()) {
    std::string file = row.at("file");
    if (!Contains(file, "-ccoff")) continue;
    Workload off = RealWorkload(file);
    pairs.emplace_back(std::move(off), RealWorkload(file.replace(file.find("-ccoff"), 6, "-ccon")));
  }
  return pairs;
}

TEST(TeeRealTraces, LeavingOneOutMeetsItsTargetsAndThePresetIsTheFit) {
  SKIP_WITHOUT_SHARED_FOLDER();
  std::vector<Pair> pairs = RealPairs();
  for (const Pair& pair : pairs)
    EXPECT_EQ(WhyUnfit(pair).empty(), !Contains(pair.off().file, "-uvm.")) << pair.off().file;
  std::erase_if(pairs, [](const Pair& pair) { return !WhyUnfit(pair).empty(); });
  const Preset h100 = LoadPreset("h100");
  const CrossValidation errors = LeaveOneOut(pairs, h100);
  EXPECT_LT(errors.median_copy_error.value_or(1), 0.25);
  EXPECT_LT(errors.mean_span_error.value_or(1), 0.20);
  Preset fitted = FitToPairs(pairs, Preset());
  fitted.sources = h100.sources;
  for (const char* section : {"copies", "launches"})
    EXPECT_EQ(fitted.ToJson()[section], h100.ToJson()[section]);
}

TEST(TeeRealTraces, ResNet50sBucketsAreThoseThatPyTorchFormed) {
  SKIP_WITHOUT_SHARED_FOLDER();
  const Training traced =
      TracedTraining(std::vector{RealWorkload("kineto/hta-nccl-data.json.gz")}, {});
  const std::vector<Gradient> modelled = FormBuckets(BuiltInModel("resnet50"), kDefaultCapMb);
  ASSERT_EQ(traced.gradients.size(), 5);
  ASSERT_EQ(modelled.size(), 5);
  for (size_t i = 0; i < modelled.size(); ++i)
    EXPECT_EQ(4 * modelled[i].elements, traced.gradients[i].elements);
}

TEST(TeeRealTraces, TheRingModelGivesBackARecordedIteration) {
  SKIP_WITHOUT_SHARED_FOLDER();
  for (const char* file : {"kineto/hta-nccl-data.json.gz", "kineto/amd-merged-ranks-all.json.gz"}) {
    const Training training = TracedTraining(std::vector{RealWorkload(file)}, {});
    const Training::Recorded recorded = training.recorded.value_or(Training::Recorded());
    EXPECT_NEAR(
        RunIteration(training, recorded.gpus, {}, nullptr).total_ns() / recorded.iteration_ns, 1,
        0.05);
  }
}

}  // namespace
}  // namespace penrose::tee
