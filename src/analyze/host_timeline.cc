#include "analyze/host_timeline.h"

#include <queue>

namespace penrose::analyze {

HostTimeline::HostTimeline(const Model& model, uint32_t process, std::span<const Record> ranges) {
  // The greatest explains the instant. Of two that open together, the shorter is the inner.
  using Claim = std::tuple<int, int64_t, int64_t, uint32_t>;
  std::priority_queue<Claim> open;
  const auto end_of_top = [&] { return -std::get<2>(open.top()); };
  const uint32_t outside =
      model.processes[process].windows != nullptr ? model.untraced : model.no_range;
  const auto mark = [&](int64_t time_ns) {
    while (!open.empty() && end_of_top() <= time_ns) open.pop();
    const uint32_t label = open.empty() ? outside : std::get<3>(open.top());
    if (segments_.back().start_ns == time_ns) segments_.pop_back();
    if (segments_.back().label != label) segments_.push_back({time_ns, label});
  };
  const auto close_until = [&](int64_t time_ns) {
    while (!open.empty() && end_of_top() <= time_ns) mark(end_of_top());
  };

  segments_.push_back({INT64_MIN, outside});
  for (const Record& range : ranges) {
    const Model::Lane& lane = model.lanes[range.lane];
    if (lane.process != process || !lane.drives_gpu) continue;
    close_until(range.start_ns);
    if (range.subject == model.window_label) {
      open.emplace(0, range.start_ns, -range.end_ns, model.no_range);
    } else {
      open.emplace(model.labels[range.subject].is_data_loader ? 2 : 1, range.start_ns,
                   -range.end_ns, range.subject);
    }
    mark(range.start_ns);
  }
  close_until(INT64_MAX);
}

}  // namespace penrose::analyze
