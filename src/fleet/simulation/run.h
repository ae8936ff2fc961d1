#pragma once

#include <functional>

#include "fleet/profile/observer.h"
#include "fleet/simulation/program.h"

namespace penrose::simulation {

// A program as one job runs it.
//
// Its loop is cut into equal tiles of at most a window's length, from a random place. A window is
// taken to be the tile that it starts in, so a day's windows cost one turn of the loop at most.
class Run {
 public:
  // How a kernel differs from the recorded one.
  struct Change {
    // Further template arguments, which make it another kernel. They change no class.
    std::vector<uint64_t> tags;
    // At most 1, so that kernels keep apart.
    double duration = 1;
    // The share of its launch shapes for which another kernel runs in its place, and which they
    // are.
    double retuned = 0;
    uint64_t tuning = 0;
  };

  // The process and device of its events.
  static constexpr int64_t kProcess = 1;

  // `changes` has one for each kernel. `stretch` scales all times, and `phase` is a share of a
  // tile.
  Run(const Program& program, std::vector<Change> changes, double stretch, double phase);

  const Program& program() const { return *program_; }
  int64_t TileAt(int64_t age_ns) const { return age_ns / tile_ns_ % tiles_; }
  // Calls `visit` with each event of the tile, and its start.
  void Visit(int64_t tile, const std::function<void(const Program::Event&, int64_t)>& visit) const;

  // Sends each tile as a window that stands for so much time.
  void Play(const std::map<int64_t, int64_t>& stands_for_ns_by_tile, trace::EventSink& sink) const;
  // What a recording of one whole turn gives.
  profile::Observation ObserveWhole(const protocol::TaskParameters& task) const;
  // The percentage of the time in which a kernel runs, as NVML would give it.
  double Utilization() const;

 private:
  int64_t Scale(int64_t ns, double factor = 1) const;
  std::string NameOf(size_t kernel, bool is_retuned) const;
  // Two for each kernel: its own, and its replacement's.
  std::vector<std::string> Names() const;
  void Send(const Program::Event& event, int64_t start_ns, const std::vector<std::string>& names,
            trace::EventSink& sink) const;

  const Program* program_;
  std::vector<Change> changes_;
  double stretch_;
  int64_t length_ns_;
  int64_t tiles_;
  int64_t tile_ns_;
  int64_t offset_ns_;
};

}  // namespace penrose::simulation
