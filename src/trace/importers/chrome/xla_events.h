#pragma once

#include <map>

#include "trace/importers/chrome/chrome_event.h"
#include "trace/importers/common/intake.h"

namespace penrose::trace {

// The events of TensorFlow's and JAX's profiler. They have no categories: what an event is follows
// from the names of its process and thread. Work is on the threads "Stream #N" of the processes
// "/device:GPU:N", whose other threads only repeat it.
class XlaEvents {
 public:
  explicit XlaEvents(Intake& intake) : intake_(&intake) {}

  void OnMetadata(const ChromeEvent& event);
  void OnSpan(const ChromeEvent& event);
  // Whether the trace was XLA's.
  bool Finish();

 private:
  enum class Row : uint8_t { kStream, kSteps, kDerived };
  struct Span {
    int64_t pid;
    int64_t tid;
    std::string name;
    std::string details;
    std::optional<int64_t> start_ns;
    std::optional<int64_t> duration_ns;
    std::optional<int64_t> correlation;
  };

  // False if the names that it depends on have not come yet.
  bool Deliver(const Span& span);
  void DeliverWork(const Span& span, const Location& location, int64_t start_ns,
                   int64_t duration_ns);

  Intake* intake_;
  // By process; empty for the host.
  std::map<int64_t, std::optional<int64_t>> devices_;
  std::map<std::pair<int64_t, int64_t>, Row> rows_;
  bool has_gpu_ = false;
  std::vector<Span> waiting_;
  size_t waiting_bytes_ = 0;
  int64_t not_kept_ = 0;
};

}  // namespace penrose::trace
