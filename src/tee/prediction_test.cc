#include "tee/prediction.h"

#include <rapidcheck.h>

#include "tee/made_trace_test.h"
#include "tee/report/report.h"

namespace penrose::tee {
namespace {

// A gigabyte a second is a microsecond for 1000 bytes.
Preset RoundCosts() {
  const CopyCosts copies{.staged_bytes = 100'000, .staging_ns_per_byte = 1, .ns_per_byte = 1};
  return {.to_device = copies,
          .to_host = copies,
          .launch_ns = 7000,
          .call_ns = 20'000,
          .ring = {.seal = {1000, 1}, .open = {2000, 0}, .bandwidth_kept = 0.5}};
}

Estimate EstimateOf(const Prediction& prediction) {
  EXPECT_EQ(prediction.reason, "");
  return prediction.on.value_or(Estimate());
}

Added PredictedFor(const MadeTrace& trace, const Preset& preset = RoundCosts()) {
  return AddedTo(EstimateOf(Predict(trace.Read(), preset)).parts);
}

MadeTrace Repeating(double gap, double duration, int calls) {
  MadeTrace trace;
  for (int i = 0; i <= 100; ++i) trace.Kernel(gap, duration, calls);
  return trace;
}

TEST(TeePredict, LaunchesCostOnlyWhereTheDeviceWaitsForThem) {
  EXPECT_EQ(PredictedFor(Repeating(1, 500, 0)), Added());
  EXPECT_EQ(PredictedFor(Repeating(3, 2, 0)), (Added{{"launches", 700}}));
  EXPECT_EQ(PredictedFor(Repeating(9, 500, 1)), (Added{{"launches", 2700}}));
  // Queued, but so short that dearer launches no longer keep up.
  EXPECT_EQ(PredictedFor(Repeating(1, 4, 0)), (Added{{"launches", 600}}));
}

TEST(TeePredict, AFrameworksHarmlessCallsAreNotCharged) {
  EXPECT_EQ(PredictedFor(Repeating(1, 500, 12).Kernel(40, 5, 12)), (Added{{"launches", 7}}));
  EXPECT_EQ(PredictedFor(Repeating(40, 5, 12)), (Added{{"launches", 700}}));
}

TEST(TeePredict, TheHostCatchesUpWhileItWaits) {
  MadeTrace trace;
  for (int step = 0; step < 3; ++step) {
    const double start = trace.now() + 5;
    for (int i = 0; i < 20; ++i) trace.Kernel(i == 0 ? 15 : 1, 500).Call(start + (5 * i), 4);
    trace.Call(start + 100, trace.now() - start - 100, "cudaStreamSynchronize");
  }
  // Only a synchronisation and the first launch after it show, twice.
  EXPECT_EQ(PredictedFor(trace), (Added{{"launches", 54}}));
}

TEST(TeePredict, ProcessesMayNumberTheirCallsAlike) {
  // The second process launches first, and its kernels queue behind the other's.
  const auto with_second_ids_from = [](int first_id) {
    MadeTrace trace;
    trace.InProcess(1, 0);
    for (int i = 0; i < 50; ++i) trace.Kernel(i == 0 ? 1000 : 5, 3).Call(993 + (8 * i), 5);
    trace.InProcess(2, first_id);
    for (int i = 0; i < 50; ++i) trace.Kernel(1, 100).Call(8 * i, 5);
    return PredictedFor(trace);
  };
  EXPECT_FALSE(with_second_ids_from(0).empty());
  EXPECT_EQ(with_second_ids_from(0), with_second_ids_from(1000));
}

TEST(TeePredict, WarnsOfCallsThatLaunchedNothing) {
  EXPECT_THAT(MadeTrace().Kernel(9, 1).Call(0, 5).Read().warnings, testing::IsEmpty());
  EXPECT_THAT(MadeTrace().Kernel(9, 1).InProcess(2, 1).Call(0, 5).Read().warnings,
              testing::ElementsAre(testing::HasSubstr("none of its calls has the process")));
}

TEST(TeePredict, CopiesAreStagedAndThenBoundByTheCipher) {
  MadeTrace trace;
  trace.Kernel(0, 10).Copy(10, 30, "HtoD", "Pinned -> Device", 1'100'000).Kernel(10, 10);
  const Prediction result = Predict(trace.Read(), RoundCosts());
  EXPECT_EQ(ToJson(result)["predicted"], (Json{{"span_ns", 70'000 + 970'000 + 100'000 + 34'000},
                                               {"kernel_ns", 20'000},
                                               {"copy_ns", 1'000'000}}));
  EXPECT_THAT(result.advice.at(0).text, testing::HasSubstr("to the GPU (1.1 MB)"));
  EXPECT_EQ(result.advice.at(0).saves_ns, 1'070'000);
  EXPECT_EQ(result.advice.at(1).saves_ns, 20'000);
}

TEST(TeePredict, AnAsynchronousCopyCostsTheHostItsLead) {
  // The host works for 8 ms beside a long kernel. The copy is queued behind that kernel.
  MadeTrace trace;
  trace.Kernel(20, 10'000).Call(10, 4).Copy(1, 5, "HtoD", "Pinned -> Device", 8).Call(20, 4);
  trace.Kernel(1, 5).Call(30, 4).Kernel(1, 5).Call(8000, 4);
  const Prediction result = Predict(trace.Read(), RoundCosts());
  const Added added = AddedTo(EstimateOf(result).parts);
  EXPECT_NEAR(added.at("copies") + added.at("launches"), 8000, 50);
  EXPECT_FALSE(added.contains("idle"));
  EXPECT_EQ(EstimateOf(result).low.span_ns, result.off.totals.span_ns);
  EXPECT_THAT(result.advice.at(0).text, testing::HasSubstr("thread of their own"));
  EXPECT_THAT(ToText(result), testing::HasSubstr("no measured pair"));
}

TEST(TeePredict, ACollectiveCostsOnlyWhatComputeDoesNotHide) {
  // Six steps of 3 us and 100 kB, and half of the bandwidth.
  const auto with_kernel_of = [](double duration) {
    MadeTrace trace;
    trace.AllReduce(0, 50, 100'000, 4).On(0, 8).Kernel(-10, duration);
    Preset preset;
    preset.ring = RoundCosts().ring;
    return PredictedFor(trace, preset);
  };
  EXPECT_EQ(with_kernel_of(10), (Added{{"collectives", 668}}));
  EXPECT_EQ(with_kernel_of(5000), Added());
}

TEST(TeePredict, SaysWhereItCannotPredict) {
  for (const MadeTrace& trace : {MadeTrace().Call(0, 1, "cudaMallocManaged").Kernel(5, 5),
                                 MadeTrace().Copy(0, 5, "DtoD", "Managed -> Device", 8)}) {
    const Prediction result = Predict(trace.Read(), RoundCosts());
    EXPECT_EQ(ToJson(result)["predictable"], false);
    EXPECT_THAT(ToText(result), testing::HasSubstr("unified memory"));
    EXPECT_TRUE(ToJson(result)["predicted"].at("span_ns").is_null());
  }
}

MadeTrace RandomTrace() {
  MadeTrace trace;
  const auto draw = [](int least, int most) {
    return *rc::gen::resize(100, rc::gen::inRange(least, most));
  };
  const bool has_calls = draw(0, 2) == 1;
  for (int left = draw(1, 30); left > 0; --left) {
    const double gap = draw(0, 3) == 0 ? draw(-20, 3000) : draw(0, 8);
    const double start = trace.On(draw(0, 2), draw(0, 3)).now() + gap;
    const int kind = draw(0, 5);
    if (kind == 0) trace.Copy(gap, draw(0, 99), "HtoD", "Pinned -> Device", draw(0, 9'000'000));
    if (kind == 1) trace.Copy(gap, draw(0, 99), "DtoH", "Device -> Pageable", draw(0, 9000));
    if (kind == 2) trace.AllReduce(gap, draw(0, 99), draw(0, 9000), draw(1, 9));
    if (kind > 2) trace.Kernel(gap, draw(0, 99), draw(0, 4));
    if (has_calls) trace.Call(start - draw(-5, 200), draw(0, 90));
    if (has_calls && kind == 4) trace.Call(start, draw(0, 200), "cudaDeviceSynchronize");
  }
  return trace;
}

TEST(TeePredict, NoCostsChangeNothingAndPartsAlwaysAddUp) {
  EXPECT_TRUE(rc::check([] {
    const Workload off = RandomTrace().Read();
    RC_ASSERT(AddedTo(EstimateOf(Predict(off, Preset())).parts).empty());
    const Estimate on = EstimateOf(Predict(off, LoadPreset("h100")));
    RC_ASSERT(SumOf(on.parts).off_ns == off.totals.span_ns);
    RC_ASSERT(SumOf(on.parts).on_ns == on.totals.span_ns);
    RC_ASSERT(on.totals.span_ns >= off.totals.span_ns);
    RC_ASSERT(on.low.span_ns <= on.totals.span_ns);
    RC_ASSERT(on.high.span_ns >= on.totals.span_ns);
    for (const PartChange& part : on.parts) RC_ASSERT(part.on_ns >= 0);
  }));
}

TEST(TeePresets, BuiltInOnesHaveSourcesAndSurviveSaving) {
  for (const std::string_view name : kPresetNames) {
    const Preset preset = LoadPreset(std::string(name));
    EXPECT_EQ(preset.name, name);
    EXPECT_THAT(preset.sources, testing::Each(testing::Not(testing::StartsWith("None"))));
    EXPECT_EQ(ParsePreset(penrose::ToText(preset.ToJson())).ToJson(), preset.ToJson());
  }
  EXPECT_EQ(LoadPreset("b300").call_ns, LoadPreset("h100").call_ns);
}

TEST(TeePresets, AMistakeIsNamed) {
  const auto parse = [](std::string_view members) {
    return ParsePreset(fmt::format(
        R"({{"format": "penrose-tee-preset", "version": 1, "name": "x", {}}})", members));
  };
  EXPECT_EQ(parse(R"("launches": {"source": "s", "launch_us": 2.5})").launch_ns, 2500);
  EXPECT_ERROR(parse(R"("launches": {"source": "s", "lunch_us": 2})"), "no figure \"lunch_us\"");
  EXPECT_ERROR(parse(R"("launches": {"launch_us": 2})"), "launches: \"source\" is missing");
  EXPECT_ERROR(parse(R"("ring": {"source": "s", "seal_gb_per_s": 0})"), "ring.seal_gb_per_s takes");
  EXPECT_ERROR(parse(R"("ring": {"source": "s", "seal_us": "1"})"), "ring.seal_us takes");
  EXPECT_ERROR(parse(R"("rings": {})"), "no section \"rings\"");
  EXPECT_ERROR(parse(R"("base": "x")"), "takes one of h100");
  EXPECT_ERROR(LoadPreset(test::TemporaryFile("{\n\"a\": 1,\n}").path()),
               "line 3: it is not valid JSON");
  EXPECT_ERROR(LoadPreset("h300"), "there is no preset");
}

}  // namespace
}  // namespace penrose::tee
