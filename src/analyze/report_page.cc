#include <set>

#include "analyze/report_sections.h"
#include "analyze/wording.h"
#include "present/page.h"

namespace penrose::analyze {
namespace {

constexpr size_t kRowsOnPage = 200;
constexpr int kHistogramBars = 40;

// For each use, the percentage of each column.
Json TrackOf(const Analysis& analysis, uint32_t number, const DeviceTime& time) {
  const Model::Device& device = analysis.model.devices[number];
  const Model::Source& source = analysis.model.sources[device.source];
  std::array<std::vector<int64_t>, 3> uses;
  for (size_t use = 0; use < uses.size(); ++use) {
    uses.at(use).resize((source.work.length_ns() / source.column_ns) + 1);
    for (const auto& [column, busy] : time.columns)
      uses.at(use).at(column) = std::llround(100 * Ratio(busy.at(use), source.column_ns));
  }
  return {{"name", DeviceText(analysis.model, number)},
          {"file", analysis.gathered->files[device.source].path},
          {"column_ns", source.column_ns},
          {"uses", uses}};
}

Json HistogramOf(const Distribution& durations) {
  const int first = Distribution::BucketOf(durations.least());
  const int end = Distribution::BucketOf(durations.most()) + 1;
  const int step = (end - first + kHistogramBars - 1) / kHistogramBars;
  std::vector<int64_t> edges;
  std::vector<int64_t> counts;
  for (int bucket = first; bucket < end; bucket += step) {
    edges.push_back(Distribution::LeastIn(bucket));
    counts.push_back(durations.CountIn(bucket, bucket + step));
  }
  return {{"from_ns", edges}, {"counts", counts}};
}

Json LaunchRows(const Analysis& analysis) {
  const Model& model = analysis.model;
  const auto known = [](int64_t value) { return value < 0 ? Json() : Json(value); };
  std::set<LaunchSample> samples;
  for (const LaunchSamples* kept :
       {&analysis.timeline.random_launches, &analysis.timeline.slowest_launches}) {
    for (LaunchSample sample : kept->Kept()) {
      sample.order = 0;
      samples.insert(sample);
    }
  }
  Json rows = Json::array();
  for (const LaunchSample& sample : samples) {
    const Model::Group& group = model.groups[sample.group];
    rows.push_back(
        {{"short_name", ShortName(group.key->name)},
         {"is_slow", sample.duration_ns > analysis.baselines[sample.group].limit_ns},
         {"offset_ns",
          sample.start_ns - model.sources[model.devices[sample.device].source].work.first_ns},
         {"queue_ns", known(sample.queue_ns)},
         {"transfer_bytes", known(sample.transfer_bytes)},
         {"transfer_ns", known(sample.transfer_ns)},
         {"wait_ns", known(sample.wait_ns)},
         {"duration_ns", sample.duration_ns},
         {"slowdown", ShareOf(sample.duration_ns, group.median_ns)}});
  }
  return rows;
}

}  // namespace

std::string RenderPage(const Analysis& analysis, Json report) {
  Json row_counts;
  for (const std::string_view table : kReportTables) {
    auto& rows = report[table].get_ref<Json::array_t&>();
    row_counts[table] = rows.size();
    rows.resize(std::min(rows.size(), kRowsOnPage));
  }
  for (const char* table : {"by_kernel", "shapes", "counters"}) {
    for (Json& row : report[table]) row["short_name"] = ShortName(row["name"].get<std::string>());
  }
  const std::vector<uint32_t> groups = KernelGroupsByTime(analysis.model);
  for (size_t i = 0; i < report["shapes"].size(); ++i)
    report["shapes"][i]["histogram"] =
        HistogramOf(analysis.model.groups[groups[i]].totals->durations);
  Json tracks = Json::array();
  for (const auto& [device, time] : analysis.timeline.devices)
    tracks.push_back(TrackOf(analysis, device, time));
  report["row_counts"] = std::move(row_counts);
  report["tracks"] = std::move(tracks);
  report["samples"] = LaunchRows(analysis);
  return present::Render(
      {.title = "Penrose analysis of " + report["files"][0]["file"].get<std::string>(),
       .style = present::PageStyle(),
       .body = PageBody(),
       .data = std::move(report),
       .scripts = {present::ChartLibrary(), PageScript()}});
}

}  // namespace penrose::analyze
