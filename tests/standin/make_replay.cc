// Prints the replay file, for standin_host, of the device that ran the most kernels in a trace.
#include <fmt/core.h>

#include <map>

#include "trace/importers/reader.h"

namespace {

using penrose::trace::Location;

struct Line {
  char type;
  int64_t start_ns;
  std::string rest;
};

class ReplayMaker final : public penrose::trace::EventSink {
 public:
  void OnKernel(const penrose::trace::Kernel& kernel) override {
    if (!kernel.start_ns || !kernel.duration_ns) return;
    ++kernels_[DeviceOf(kernel.location)];
    lines_[DeviceOf(kernel.location)].push_back(
        {'K', *kernel.start_ns,
         fmt::format("{} 0 {} {} {} {} {} 0 {}", *kernel.duration_ns, StreamOf(kernel.location),
                     kernel.grid_blocks.value_or(1), kernel.block_threads.value_or(1),
                     kernel.registers_per_thread.value_or(0), kernel.shared_bytes.value_or(0),
                     kernel.name)});
  }

  void OnCopy(const penrose::trace::Copy& copy) override {
    lines_[DeviceOf(copy.location)].push_back(
        {std::string_view("HDOPS").at(static_cast<size_t>(copy.kind)), copy.start_ns,
         fmt::format("{} 0 {} {} 0 0 0 0 copy", copy.duration_ns, StreamOf(copy.location),
                     copy.bytes.value_or(0))});
  }

  void OnDevice(int64_t, std::string_view) override {}

  void Print() {
    if (kernels_.empty()) return;
    const auto busiest =
        std::ranges::max_element(kernels_, {}, [](const auto& entry) { return entry.second; });
    std::vector<Line>& lines = lines_[busiest->first];
    std::ranges::stable_sort(lines, {}, &Line::start_ns);
    for (const Line& line : lines)
      fmt::print("{} {} {}\n", line.type, line.start_ns - lines.front().start_ns, line.rest);
  }

 private:
  using Device = std::pair<int64_t, int64_t>;

  static Device DeviceOf(const Location& location) { return {location.rank, location.device}; }
  size_t StreamOf(const Location& location) {
    return streams_.try_emplace(location, streams_.size()).first->second;
  }

  std::map<Device, int64_t> kernels_;
  std::map<Device, std::vector<Line>> lines_;
  std::map<Location, size_t> streams_;
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  ReplayMaker maker;
  penrose::trace::ReadTrace(argv[1], maker);
  maker.Print();
}
