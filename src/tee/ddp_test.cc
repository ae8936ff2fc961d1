#include "tee/bucket_search.h"
#include "tee/made_trace_test.h"

namespace penrose::tee {
namespace {

std::vector<int64_t> BucketSizes(const Training& training, Cap cap) {
  std::vector<int64_t> sizes;
  for (const Gradient& bucket : FormBuckets(training, cap)) sizes.push_back(bucket.elements);
  return sizes;
}

TEST(TeeModels, HaveThePublishedNumbersOfParameters) {
  const std::map<std::string_view, int64_t> published = {
      {"resnet18", 11'689'512},    {"resnet34", 21'797'672},  {"resnet50", 25'557'032},
      {"resnet101", 44'549'160},   {"resnet152", 60'192'808}, {"bert-base", 109'482'240},
      {"bert-large", 335'141'888}, {"gpt2", 124'439'808},     {"gpt2-medium", 354'823'168},
      {"gpt2-large", 774'030'080}, {"gpt2-xl", 1'557'611'200}};
  for (const std::string_view name : ModelNames())
    EXPECT_THAT(BucketSizes(BuiltInModel(name), 1e6), testing::ElementsAre(published.at(name)));
  EXPECT_EQ(BuiltInModel("GPT-2-XL").name, "gpt2-xl");
}

TEST(TeeDdp, OnlyTheDefaultCapHasASmallFirstBucket) {
  const Training resnet = BuiltInModel("resnet50");
  EXPECT_THAT(BucketSizes(resnet, kDefaultCapMb),
              testing::ElementsAre(2049000, 7875584, 6563840, 6637568, 2431040));
  EXPECT_GT(BucketSizes(resnet, 26).front(), 26 << 18);
}

TEST(TeeDdp, AnIterationIsComputePlusWhatTheBackwardPassDoesNotHide) {
  // Six steps of 1 MiB for each bucket. The first is ready 20 ms before the second.
  const Training training{
      .gradients = {{1 << 20, 0.2}, {1 << 20, 0}}, .compute_ns = 1e8, .link = {1e6, 0}};
  const Preset preset{.ring = {.seal = {2e6, 0}, .open = {0, 1e6 / (1 << 20)}}};
  EXPECT_DOUBLE_EQ(RunIteration(training, 4, 4, nullptr).total_ns(), 106e6);
  const Iteration secure = RunIteration(training, 4, 4, &preset);
  EXPECT_EQ(secure.steps, 12);
  EXPECT_DOUBLE_EQ(secure.hidden_ns, 20e6);
  EXPECT_DOUBLE_EQ(secure.total_ns(), 128e6);
  EXPECT_DOUBLE_EQ(RunIteration(training, 4, 8, &preset).total_ns(), 130e6);
  EXPECT_DOUBLE_EQ(SlowdownAt(training, 1, 4, preset), 1);
}

TEST(TeeDdp, ThePapersPresetIsItsFitAndCostRisesWithGpusAndSize) {
  const Preset paper = LoadPreset("paper");
  const Training xl = BuiltInModel("gpt2-xl");
  const Preset fitted = FitToSlowdowns(xl, 4, {{{25, 41.6}, {3200, 3.03}}}, paper);
  EXPECT_EQ(fitted.ToJson()["ring"]["seal_us"], paper.ToJson()["ring"]["seal_us"]);
  const Recommendation advice = SearchBuckets(xl, paper, {.gpus = {4}}).recommendations.at(0);
  EXPECT_NEAR(advice.current_slowdown, 41.6, 0.1);
  EXPECT_NEAR(advice.setting.slowdown, 3.03, 0.01);
  double smaller = 1;
  for (const char* name : {"gpt2", "gpt2-medium", "gpt2-large", "gpt2-xl"}) {
    const auto on = [&](int gpus) { return SlowdownAt(BuiltInModel(name), gpus, 25, paper); };
    EXPECT_LT(on(2), on(4));
    EXPECT_LT(on(4), on(8));
    EXPECT_LT(std::exchange(smaller, on(4)), SlowdownAt(BuiltInModel(name), 4, 25, paper));
  }
  EXPECT_ERROR(FitToSlowdowns(xl, 4, {{{25, 2}, {3200, 40}}}, paper), "no costs give both");
}

TEST(TeeDdp, ParameterListsMayBeWrittenInManyWays) {
  for (const char* text :
       {"6\n20\n", "\xEF\xBB\xBFname,size\r\na.0.weight,6\r\n\r\nb,20\r\n,\r\n", "2x3 # first\r4*5",
        "0.weight torch.Size([2, 3])\n0.bias: (20,)\nunused 0\n", "[6, [4, 5]]",
        "\"a\";\"6\"\n\"b\";20", R"({"conv1": [2, 3], "fc": 20})",
        "torch.Size([2, 3])\ntorch.Size([20])", "6.0\n2e1"}) {
    EXPECT_THAT(BucketSizes(ReadParameterList(test::TemporaryFile(text).path()), 1e-6),
                testing::ElementsAre(20, 6))
        << text;
  }
  for (const char* text :
       {"5\n2,048,000", "5\n-3", "5\n1.5", "5\nweight", "5\n9999999999x9999999999"})
    EXPECT_ERROR(ReadParameterList(test::TemporaryFile(text).path()), "line 2");
  for (const char* text : {"w (64, 3) 192", "[(64, 3), (64,)]", "[9408, 64,]", "[9408, 64",
                           "1 torch.Size([4])", "w 4 5"})
    EXPECT_ERROR(ReadParameterList(test::TemporaryFile(text).path()), "line 1");
  EXPECT_ERROR(ReadParameterList(test::TemporaryFile("# none\n").path()), "lists no parameter");
}

TEST(TeeDdp, ATraceMayStartWithinAnIteration) {
  MadeTrace trace;
  trace.On(0, 9).AllReduce(0, 100, 3000, 2);
  for (int step = 0; step < 3; ++step) {
    trace.On(0, 7).Kernel(0, 5000).On(0, 9).AllReduce(0, 100, 1000, 2);
    trace.On(0, 7).Kernel(-100, 1000).On(0, 9).AllReduce(0, 100, 3000, 2);
  }
  const Training training = TracedTraining(std::vector{trace.Read()}, Preset());
  EXPECT_THAT(BucketSizes(training, {}), testing::ElementsAre(4000, 12000));
  EXPECT_NEAR(training.compute_ns, 6e6, 1);
  EXPECT_NEAR(training.gradients[0].lead, 1.0 / 6, 1e-9);
  EXPECT_ERROR(
      TracedTraining(std::vector{trace.Read(), MadeTrace().AllReduce(0, 9, 1000, 8).Read()}, {}),
      "one data-parallel group");
  EXPECT_ERROR(TracedTraining(std::vector{MadeTrace().Kernel(0, 1).Read()}, {}), "no collectives");
  EXPECT_ERROR(
      TracedTraining(std::vector{MadeTrace().Kernel(0, 1, 0, "ncclKernel_AllReduce").Read()}, {}),
      "record_shapes");
}

}  // namespace
}  // namespace penrose::tee
