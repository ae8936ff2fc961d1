#include "analyze/page/timeline_data.h"

#include <fmt/format.h>

#include <cmath>

#include "analyze/report/operator_tables.h"
#include "analyze/wording.h"
#include "common/base/text.h"

namespace penrose::analyze {
namespace {

// Past this, the path's stretches are far thinner than a pixel, and would double the page.
constexpr size_t kMostPathSegments = 60'000;

// What many events have in common. The page holds each subject, and each name, once.
class Subjects {
 public:
  explicit Subjects(const Model& model) : model_(&model) {}

  int64_t OfGroup(uint32_t number) {
    return Once({'g', number, 0}, [&] {
      const Model::Group& group = model_->groups[number];
      const Json median_ns = group.is_comparable() ? Json(group.median_ns) : Json();
      if (group.is_graph()) return Describe("graph", "Graph", "recorded without its kernels");
      if (group.is_copy()) return Describe("copy", CopyName(group), SizeText(group), median_ns);
      return Describe(group.activity == timeline::kCommunication ? "communication" : "kernel",
                      group.key->name, ShapeText(*group.key), median_ns, group.short_name);
    });
  }

  int64_t OfScope(uint32_t number) {
    return Once({'s', number, 0}, [&] {
      const ScopeKey& scope = *model_->scopes[number].key;
      const Json dims = Json::parse(scope.dims, nullptr, false);
      return Describe(scope.kind == ScopeKey::kModule ? "module" : "operator", scope.name,
                      dims.is_array() ? Excerpt(DimsText(dims), 120) : "");
    });
  }

  int64_t OfRange(const Record& range) {
    return Once({'r', range.subject, range.correlation}, [&] {
      const bool is_step = range.correlation != timeline::kNoCorrelation;
      return Describe("range", model_->labels[range.subject].name,
                      is_step ? fmt::format("step {}", range.correlation) : "");
    });
  }

  int64_t OfPath(const PathSegment& segment) {
    return Once({'p', segment.process, static_cast<int64_t>(segment.cause)}, [&] {
      const uint32_t device = model_->processes[segment.process].busiest_device.value_or(0);
      return Describe("path", Spaced(NameOf(segment.cause)), DeviceText(*model_, device));
    });
  }

  const Json& subjects() const { return subjects_; }
  const Json& names() const { return names_; }

 private:
  using Key = std::tuple<char, uint32_t, int64_t>;

  static std::string CopyName(const Model::Group& group) {
    if (!group.is_transfer()) return "Memset";
    if (group.key->direction == trace::CopyKind::kOther) return "Copy";
    return "Copy " + DirectionText(kDirectionNames.at(group.direction()));
  }

  static std::string SizeText(const Model::Group& group) {
    const Moments& bytes = group.totals->bytes;
    if (bytes.count == 0) return "";
    return (bytes.variance() > 0 ? "about " : "") + FormatBytes(bytes.mean());
  }

  static std::string ShapeText(const GroupKey& key) {
    std::vector<std::string> parts;
    if (key.grid[0] != 0) parts.push_back(fmt::format("grid {}", fmt::join(key.grid, "x")));
    if (key.block[0] != 0) parts.push_back(fmt::format("block {}", fmt::join(key.block, "x")));
    return fmt::format("{}", fmt::join(parts, ", "));
  }

  int64_t Once(const Key& key, const std::function<Json()>& describe) {
    const auto [entry, is_new] = numbers_.try_emplace(key, std::ssize(subjects_));
    if (is_new) subjects_.push_back(describe());
    return entry->second;
  }

  Json Describe(std::string_view kind, std::string_view name, std::string_view detail,
                const Json& median_ns = nullptr, std::string_view short_name = "") {
    const auto [entry, is_new] = name_numbers_.try_emplace(std::string(name), names_.size());
    if (is_new) names_.push_back(Json::array({name, short_name}));
    return Json::array({kind, entry->second, detail, median_ns});
  }

  const Model* model_;
  std::map<Key, int64_t> numbers_;
  std::map<std::string, size_t> name_numbers_;
  Json subjects_ = Json::array();
  Json names_ = Json::array();
};

// What is not known is -1.
struct LaneEvent {
  int64_t start_ns;
  int64_t length_ns;
  int64_t subject;
  // Only of work: the subject of its operator, and the time since its launch call began.
  int64_t launched_for = -1;
  int64_t launch_delay_ns = -1;
};

// In columns, and with each start counted from the one before, as that is the shortest.
Json LaneData(std::string name, bool is_stream, std::vector<LaneEvent> events) {
  // A span comes before those inside it.
  std::ranges::stable_sort(
      events, {}, [](const LaneEvent& own) { return std::pair(own.start_ns, -own.length_ns); });
  const auto column = [&](int64_t LaneEvent::* member) {
    Json values = Json::array();
    for (const LaneEvent& event : events) values.push_back(event.*member);
    return values;
  };
  for (int64_t before_ns = 0; LaneEvent & event : events)
    event.start_ns -= std::exchange(before_ns, event.start_ns);
  return {{"name", std::move(name)},
          {"is_stream", is_stream},
          {"advances_ns", column(&LaneEvent::start_ns)},
          {"lengths_ns", column(&LaneEvent::length_ns)},
          {"subjects", column(&LaneEvent::subject)},
          {"launched_for", is_stream ? column(&LaneEvent::launched_for) : Json::array()},
          {"launch_delays_ns", is_stream ? column(&LaneEvent::launch_delay_ns) : Json::array()}};
}

// By the model's lane.
using EventsByLane = std::map<uint32_t, std::vector<LaneEvent>>;

EventsByLane SortIntoLanes(const Model& model, const CommonClock& clock,
                           const std::vector<EmbeddedEvents>& embedded, Subjects& subjects) {
  EventsByLane lanes;
  const auto add = [&](const Record& record, int64_t subject) -> LaneEvent& {
    const int64_t start_ns = clock.FromProcess(model.process_of_lane[record.lane], record.start_ns);
    return lanes[record.lane].emplace_back(LaneEvent{start_ns, record.duration_ns(), subject});
  };
  for (const auto& [stretches, events] : embedded) {
    for (const auto& [record, launch, scope] : events.works) {
      LaneEvent& event = add(record, subjects.OfGroup(record.subject));
      if (scope != model.no_operator) event.launched_for = subjects.OfScope(scope);
      if (launch) event.launch_delay_ns = std::max<int64_t>(record.start_ns - launch->start_ns, -1);
    }
    for (const Record& range : events.ranges) add(range, subjects.OfRange(range));
    for (const Record& scope : events.scopes) {
      const ScopeKey::Kind kind = model.scopes[scope.subject].key->kind;
      // A scope on a stream only repeats its work.
      if (model.lanes[scope.lane].key->is_host &&
          (kind == ScopeKey::kOperator || kind == ScopeKey::kModule))
        add(scope, subjects.OfScope(scope.subject));
    }
  }
  return lanes;
}

// For each Use, the percentage that it takes of each column.
std::vector<std::vector<int64_t>> UsesOf(const Analysis& analysis, uint32_t number) {
  const Model::Device& device = analysis.model.devices[number];
  const Model::Source& source = analysis.model.sources[device.source];
  const auto time = analysis.sweep.devices.find(number);
  if (time == analysis.sweep.devices.end()) return {};
  // Most traces have no whole graphs, which come last.
  std::vector<std::vector<int64_t>> uses(device.totals.graphs > 0 ? kUses : kUses - 1);
  for (size_t use = 0; use < uses.size(); ++use) {
    uses.at(use).resize((source.work.length_ns() / source.column_ns) + 1);
    for (const auto& [column, busy] : time->second.columns)
      uses.at(use).at(column) = std::llround(100 * Ratio(busy.at(use), source.column_ns));
  }
  return uses;
}

// Without its lanes.
Json TrackData(const Analysis& analysis, const CommonClock& clock, uint32_t number,
               const std::vector<EmbeddedEvents>& embedded) {
  const Model::Device& device = analysis.model.devices[number];
  const Model::Source& source = analysis.model.sources[device.source];
  Json stretches = Json::array();
  for (const Extent& stretch : embedded[device.process].stretches)
    stretches.push_back(Json::array({stretch.first_ns, stretch.last_ns}));
  return {
      {"name", DeviceText(analysis.model, number)},
      {"file", analysis.gathered->files[device.source].path},
      {"file_start_ns", source.work.empty() ? 0 : clock.FromDevice(number, source.work.first_ns)},
      {"column_ns", source.column_ns},
      {"uses", UsesOf(analysis, number)},
      {"embedded", std::move(stretches)},
      {"lanes", Json::array()}};
}

Json PathData(const Analysis& analysis, const CommonClock& clock, Subjects& subjects) {
  const std::optional<CriticalPath>& path = analysis.critical_path;
  if (!path || path->parts.segments.size() > kMostPathSegments) return nullptr;
  std::vector<LaneEvent> events;
  for (const PathSegment& segment : path->parts.segments) {
    events.push_back({clock.FromProcess(segment.process, segment.time.first_ns),
                      segment.time.length_ns(), subjects.OfPath(segment)});
  }
  return LaneData("Critical path", false, std::move(events));
}

}  // namespace

Json TimelineData(const Analysis& analysis, const CommonClock& clock,
                  const std::vector<EmbeddedEvents>& embedded) {
  const Model& model = analysis.model;
  Json tracks = Json::array();
  for (uint32_t device = 0; device < model.devices.size(); ++device)
    tracks.push_back(TrackData(analysis, clock, device, embedded));
  Subjects subjects(model);
  // A device's streams come before its threads, as in the model.
  for (auto& [number, events] : SortIntoLanes(model, clock, embedded, subjects)) {
    const Model::Lane& lane = model.lanes[number];
    const bool is_host = lane.key->is_host;
    const uint32_t device =
        is_host ? model.processes[lane.process].busiest_device.value_or(0) : lane.device;
    std::string name =
        fmt::format("{} {}", is_host ? "Thread" : "Stream", lane.key->stream_or_thread);
    tracks[device]["lanes"].push_back(LaneData(std::move(name), !is_host, std::move(events)));
  }
  Json path = PathData(analysis, clock, subjects);
  int64_t longest_work_ns = 0;
  for (const Model::Group& group : model.groups)
    longest_work_ns = std::max(longest_work_ns, group.totals->durations.most());
  return {{"length_ns", clock.length_ns()},     {"drift_ns", clock.DriftNs(analysis.collectives)},
          {"longest_work_ns", longest_work_ns}, {"has_separate_runs", clock.has_separate_runs()},
          {"tracks", std::move(tracks)},        {"path", std::move(path)},
          {"subjects", subjects.subjects()},    {"names", subjects.names()}};
}

}  // namespace penrose::analyze
