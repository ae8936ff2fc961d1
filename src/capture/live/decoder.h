#pragma once

#include <map>

#include "capture/live/gpus.h"
#include "capture/live/ring.h"
#include "trace/importers/common/intake.h"

namespace penrose::live {

// Turns one probe's records into events, believing none of them.
class Decoder {
 public:
  Decoder(int64_t process, GpuTable& gpus, trace::EventSink& sink)
      : process_(process), gpus_(&gpus), intake_(sink) {}

  // Takes all that waits. Fails if it is not what a probe writes.
  void Drain(Ring& ring);

  // Ends the window of the events since the last. If its edges are unknown, because the process
  // ended in it, those of its events stand in. It stands for at least itself.
  void EndWindow(int64_t stands_for_ns, uint64_t opened_ns = 0, uint64_t closed_ns = 0);

  void CountLoss(const std::string& reason, uint64_t records);

  int64_t kernels() const { return kernels_; }
  int64_t windows() const { return windows_; }
  int64_t traced_ns() const { return traced_ns_; }
  // Records, by the reason for their loss.
  const std::map<std::string, int64_t>& lost() const { return intake_.skipped(); }

 private:
  struct Device {
    std::optional<int64_t> gpu;
    std::optional<uint32_t> first_context;
  };
  struct OpenRange {
    std::string name;
    PenroseRecord start;
  };

  void LearnDevices(const Ring& ring);
  size_t ReadName(const PenroseRecord& head, size_t available, Ring& ring);
  std::optional<trace::Location> Locate(const PenroseRecord& record);
  void Deliver(const PenroseRecord& record);
  void DeliverWork(const PenroseRecord& record, int64_t start_ns, int64_t duration_ns);
  void DeliverRangeEnd(const PenroseRecord& record);

  int64_t process_;
  GpuTable* gpus_;
  trace::Intake intake_;
  std::map<uint32_t, Device> devices_;
  std::vector<std::string> names_;
  // By id. Its other end is yet to come, and either may come first.
  std::map<uint32_t, OpenRange> half_ranges_;
  int64_t earliest_ns_ = INT64_MAX;
  int64_t latest_ns_ = 0;
  int64_t kernels_ = 0;
  int64_t windows_ = 0;
  int64_t traced_ns_ = 0;
};

}  // namespace penrose::live
