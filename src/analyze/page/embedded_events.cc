#include "analyze/page/embedded_events.h"

#include <cmath>

namespace penrose::analyze {
namespace {

// Shares of the room. The typical step has the rest, and what these leave.
constexpr double kRoomForAnomalies = 0.4;
constexpr double kRoomForFindings = 0.2;
// On each side of a moment there should be about this many events, so that it is seen in context.
constexpr double kContextEvents = 300;
// An estimate can be too high, as that of a stall is, so a stretch is tried unless it is hopeless.
constexpr double kHopelessFactor = 4;

template <typename Item, typename Key = std::identity>
void SortOnce(std::vector<Item>& items, Key key = {}) {
  std::ranges::sort(items, {}, key);
  items.erase(std::ranges::unique(items, {}, key).begin(), items.end());
}

std::vector<Extent> Joined(std::vector<Extent> stretches) {
  std::ranges::sort(stretches, {}, &Extent::first_ns);
  std::vector<Extent> joined;
  for (const Extent& stretch : stretches) {
    if (joined.empty() || stretch.first_ns > joined.back().last_ns) joined.emplace_back();
    joined.back().Merge(stretch);
  }
  return joined;
}

// Times are on the common clock.
class Embedder {
 public:
  Embedder(const Model& model, const CommonClock& clock, const LoadExcerpt& load)
      : model_(&model), clock_(&clock), load_(&load), embedded_(model.processes.size()) {}

  // False, with nothing embedded, if there is too little room.
  bool AddAll(double room) {
    const Extent all{0, clock_->length_ns()};
    double events = 0;
    for (const Model::Process& process : model_->processes) events += EstimateRecords(process, all);
    if (events <= room && AddForAllProcesses(all, room)) return true;
    embedded_.assign(embedded_.size(), {});
    return false;
  }

  // Returns the room that is left.
  double Add(const Moment& moment, double room) {
    const uint32_t process = model_->devices[moment.device].process;
    const Extent time{clock_->FromProcess(process, moment.time.first_ns),
                      clock_->FromProcess(process, moment.time.last_ns)};
    std::vector<Extent> stretches;
    const auto add = [&](Extent wanted, int64_t margin_ns) {
      const Extent stretch{std::max<int64_t>(wanted.first_ns - margin_ns, 0),
                           std::min(wanted.last_ns + margin_ns, clock_->length_ns())};
      if (stretch.empty() || !AddFor(process, stretch, room)) return false;
      stretches.push_back(stretch);
      return true;
    };
    const int64_t margin_ns = std::max(time.length_ns(), TimeOf(process, kContextEvents));
    if (!add(time, margin_ns) && !add(time, time.length_ns() / 50)) {
      const int64_t widest_ns = TimeOf(process, room / 5);
      for (const int64_t end_ns : {time.first_ns, time.last_ns}) {
        int64_t half_ns = widest_ns;
        while (half_ns > 0 && !add({end_ns, end_ns}, half_ns)) half_ns /= 4;
      }
    }
    for (const Extent& stretch : stretches) AddForAllProcesses(stretch, room);
    return room;
  }

  std::vector<EmbeddedEvents> Finish() {
    for (EmbeddedEvents& own : embedded_) {
      SortOnce(own.events.works, &ProcessExcerpt::Work::record);
      SortOnce(own.events.scopes);
      SortOnce(own.events.ranges);
    }
    return std::move(embedded_);
  }

 private:
  // The time that so many of its events take on average.
  int64_t TimeOf(uint32_t process, double events) const {
    const Model::Process& own = model_->processes[process];
    const double share = events / std::max(EstimateRecords(own, own.streams.work), events);
    return std::llround(share * static_cast<double>(own.streams.work.length_ns()));
  }

  bool AddForAllProcesses(const Extent& stretch, double& room) {
    for (uint32_t process = 0; process < model_->processes.size(); ++process) {
      if (!model_->processes[process].streams.work.empty() && !AddFor(process, stretch, room))
        return false;
    }
    return true;
  }

  bool AddFor(uint32_t process, const Extent& stretch, double& room) {
    EmbeddedEvents& own = embedded_[process];
    const auto holds_it = [&](const Extent& other) {
      return other.first_ns <= stretch.first_ns && stretch.last_ns <= other.last_ns;
    };
    if (std::ranges::any_of(own.stretches, holds_it)) return true;
    if (EstimateRecords(model_->processes[process], stretch) > kHopelessFactor * room) return false;
    const std::optional<ProcessExcerpt> excerpt =
        (*load_)(process, {clock_->ToProcess(process, stretch.first_ns),
                           clock_->ToProcess(process, stretch.last_ns)});
    if (!excerpt || static_cast<double>(excerpt->size()) > room) return false;
    room -= static_cast<double>(excerpt->size());
    own.events.Merge(*excerpt);
    own.stretches.push_back(stretch);
    own.stretches = Joined(std::move(own.stretches));
    return true;
  }

  const Model* model_;
  const CommonClock* clock_;
  const LoadExcerpt* load_;
  std::vector<EmbeddedEvents> embedded_;
};

}  // namespace

std::vector<EmbeddedEvents> EmbedEvents(const Model& model, const CommonClock& clock,
                                        const LoadExcerpt& load, const MomentsToEmbed& moments,
                                        int64_t most_events) {
  Embedder embedder(model, clock, load);
  const auto all_room = static_cast<double>(most_events);
  if (embedder.AddAll(all_room)) return embedder.Finish();
  double room = all_room;
  for (const auto& [some, share] : {std::pair(&moments.anomalies, kRoomForAnomalies),
                                    std::pair(&moments.findings, kRoomForFindings)}) {
    for (const Moment& moment : *some) {
      const double own_room = share * all_room / static_cast<double>(some->size());
      room -= own_room - embedder.Add(moment, own_room);
    }
  }
  if (moments.typical) embedder.Add(*moments.typical, room);
  return embedder.Finish();
}

}  // namespace penrose::analyze
