#pragma once

#include <fmt/format.h>

#include "support/fixtures.h"
#include "tee/split.h"

namespace penrose::tee {

// A synthetic trace in Kineto's format. Times are microseconds.
class MadeTrace {
 public:
  // Each operation follows the one before after `gap`, with `calls` other calls between them.
  MadeTrace& Kernel(double gap, double duration, int calls = 0, std::string_view name = "gemm") {
    return Add("kernel", name, gap, duration, calls, "");
  }
  // `memories` is as in "Pinned -> Device".
  MadeTrace& Copy(double gap, double duration, std::string_view direction,
                  std::string_view memories, int64_t bytes) {
    return Add("gpu_memcpy", fmt::format("Memcpy {} ({})", direction, memories), gap, duration, 0,
               fmt::format(R"(, "bytes": {})", bytes));
  }
  MadeTrace& AllReduce(double gap, double duration, int64_t floats, int ranks) {
    return Add("kernel", "ncclDevKernel_Generic", gap, duration, 0,
               fmt::format(R"(, "Collective name": "allreduce", "In msg nelems": {},)"
                           R"( "dtype": "Float", "Group size": {})",
                           floats, ranks));
  }
  // The host's call for the last operation, or with `name` another.
  MadeTrace& Call(double start, double duration, std::string_view name = "cudaLaunchKernel") {
    events_.push_back(fmt::format(
        R"({{"ph": "X", "cat": "cuda_runtime", "name": "{}", "tid": 1, "ts": {}, "dur": {},)"
        R"( "args": {{"process": {}, "correlation": {}}}}})",
        name, start, duration, process_,
        name == "cudaLaunchKernel" ? correlation_ : ++correlation_));
    return *this;
  }
  MadeTrace& On(int device, int stream) {
    std::tie(device_, stream_) = std::pair(device, stream);
    return *this;
  }
  // Goes on in a process whose next id follows `correlation`.
  MadeTrace& InProcess(int process, int correlation) {
    std::tie(process_, correlation_) = std::pair(process, correlation);
    return *this;
  }

  double now() const { return now_; }
  Workload Read() const {
    return ReadWorkload(test::TemporaryFile(fmt::format("[{}]", fmt::join(events_, ","))).path());
  }

 private:
  MadeTrace& Add(std::string_view category, std::string_view name, double gap, double duration,
                 int calls, std::string_view arguments) {
    correlation_ += 1 + calls;
    events_.push_back(fmt::format(
        R"({{"ph": "X", "cat": "{}", "name": "{}", "ts": {:.3f}, "dur": {:.3f}, "args":)"
        R"( {{"process": {}, "device": {}, "stream": {}, "correlation": {}{}}}}})",
        category, name, now_ + gap, duration, process_, device_, stream_, correlation_, arguments));
    now_ += gap + duration;
    return *this;
  }

  std::vector<std::string> events_;
  double now_ = 0;
  int correlation_ = 0;
  int process_ = 0;
  int device_ = 0;
  int stream_ = 7;
};

// What each part gains, in microseconds, where that is not 0.
using Added = std::map<std::string_view, double>;
inline Added AddedTo(const Split& parts) {
  Added added;
  for (size_t part = 0; part < parts.size(); ++part) {
    if (const int64_t ns = parts.at(part).added_ns(); ns != 0)
      added[kPartNames.at(part)] = static_cast<double>(ns) / 1000;
  }
  return added;
}

inline PartChange SumOf(const Split& parts) {
  PartChange sum;
  for (const PartChange& part : parts) sum = {sum.off_ns + part.off_ns, sum.on_ns + part.on_ns};
  return sum;
}

}  // namespace penrose::tee
