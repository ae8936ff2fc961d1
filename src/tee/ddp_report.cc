#include "tee/ddp_report.h"

#include <cmath>
#include <set>

#include "present/page.h"

namespace penrose::tee {
namespace {

// A setting this close to the best is as good: the model is not more exact.
constexpr double kAsGood = 1.01;
constexpr double kLargestCapMb = 1 << 20;

Json CapToJson(Cap cap) { return cap ? Json(*cap) : Json(); }
int64_t Rounded(double value) { return std::llround(std::min(value, 0x1p62)); }

// Doubling from the default, until one bucket holds all.
std::vector<double> UsualCaps(const Training& training) {
  std::vector<double> caps = {kDefaultCapMb};
  do {
    caps.push_back(2 * caps.back());
  } while (FormBuckets(training, caps.back()).size() > 1 && caps.back() < kLargestCapMb);
  return caps;
}

Json DescribeSetting(const Training& training, const Preset& preset, int64_t gpus, Cap cap) {
  const Iteration secure = RunIteration(training, gpus, cap, &preset);
  return {{"gpus", gpus},
          {"bucket_cap_mb", CapToJson(cap)},
          {"buckets", secure.buckets},
          {"ordinary_ns", Rounded(RunIteration(training, gpus, cap, nullptr).total_ns())},
          {"secure_ns", Rounded(secure.total_ns())},
          {"slowdown", SlowdownAt(training, gpus, cap, preset)},
          {"scatter_reduce_steps", secure.steps / 2},
          {"all_gather_steps", secure.steps / 2},
          {"compute_ns", Rounded(secure.compute_ns)},
          {"link_ns", Rounded(secure.link_ns)},
          {"seal_ns", Rounded(secure.seal_ns)},
          {"open_ns", Rounded(secure.open_ns)},
          {"hidden_ns", Rounded(secure.hidden_ns)},
          {"other_collectives_ns", Rounded(secure.others_ns)}};
}

// `settings` are for one number of GPUs, by rising cap. The current one stays if it is as good.
Json Recommend(const std::vector<Json>& settings, const Json& current) {
  const auto slowdown = [](const Json& setting) { return setting["slowdown"].get<double>(); };
  const double best = slowdown(std::ranges::min(settings, {}, slowdown));
  const auto is_good = [&](const Json& setting) { return slowdown(setting) <= kAsGood * best; };
  const Json& chosen = is_good(current) ? current : *std::ranges::find_if(settings, is_good);
  return {{"gpus", chosen["gpus"]},
          {"bucket_cap_mb", chosen["bucket_cap_mb"]},
          {"is_current", is_good(current)},
          {"slowdown", chosen["slowdown"]},
          {"current_slowdown", current["slowdown"]}};
}

Json DescribeTraining(const Training& training) {
  Json json = {{"name", training.name},
               {"compute_ns", Rounded(training.compute_ns)},
               {"compute_source", training.compute_source},
               {"link_gb_per_s", 1 / training.link.ns_per_byte},
               {"bucket_cap_mb", CapToJson(CurrentCap(training))}};
  int64_t elements = 0;
  std::vector<int64_t> bucket_elements;
  for (const Gradient& bucket : FormBuckets(training, CurrentCap(training))) {
    elements += bucket.elements;
    bucket_elements.push_back(bucket.elements);
    json["bucket_bytes"].push_back(bucket.elements * training.element_bytes);
  }
  const std::optional<Training::Recorded>& recorded = training.recorded;
  json.update(
      {{"gradient_bytes", elements * training.element_bytes},
       {"parameters", recorded ? Json() : Json(elements)},
       {"bucket_elements", recorded ? Json() : Json(bucket_elements)},
       {"recorded_gpus", recorded ? Json(recorded->gpus) : Json()},
       {"recorded_iteration_ns", recorded ? Json(Rounded(recorded->iteration_ns)) : Json()}});
  return json;
}

std::string NoteOn(const Training& training) {
  return training.recorded
             ? "A model, not a measurement. The trace's buckets can be merged but not split."
             : "A model, not a measurement. Without a trace, it leaves out what launches and "
               "copies cost in confidential mode, so it is a lower bound: training on H200 and "
               "B300 is published to lose 18 to 32%.";
}

}  // namespace

Json SweepTraining(const Training& training, const Preset& preset, Sweep sweep) {
  if (sweep.gpus.empty()) {
    sweep.gpus = {2, 4, 8};
    if (training.recorded) sweep.gpus.push_back(training.recorded->gpus);
  }
  if (sweep.caps_mb.empty()) sweep.caps_mb = UsualCaps(training);
  std::set<Cap> caps(sweep.caps_mb.begin(), sweep.caps_mb.end());
  caps.insert(CurrentCap(training));

  Json report = NewDocument("penrose-tee-ddp", 1);
  report.update({{"note", NoteOn(training)},
                 {"model", DescribeTraining(training)},
                 {"preset", preset.ToJson()}});
  for (const int64_t gpus : std::set(sweep.gpus.begin(), sweep.gpus.end())) {
    std::vector<Json> settings;
    for (const Cap cap : caps) {
      settings.push_back(DescribeSetting(training, preset, gpus, cap));
      report["sweep"].push_back(settings.back());
    }
    report["recommendations"].push_back(
        Recommend(settings, DescribeSetting(training, preset, gpus, CurrentCap(training))));
  }
  return report;
}

std::string RenderSweep(const Json& report) {
  return present::Render({.title = "Penrose: data-parallel training in confidential mode",
                          .style = present::PageStyle(),
                          .body = DdpBody(),
                          .data = report,
                          .scripts = {present::ChartLibrary(), DdpScript()}});
}

}  // namespace penrose::tee
