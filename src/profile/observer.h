#pragma once

#include <map>

#include "profile/fingerprint.h"
#include "profile/gpu_model.h"
#include "profile/timeline.h"
#include "trace/device_names.h"
#include "trace/event.h"
#include "trace/name_table.h"

namespace penrose::profile {

// All that a report says about one GPU's work. It holds no name and no clock time.
struct Observation {
  GpuModel gpu;
  Fingerprint fingerprint;
  Profile profile;
};

// The one place where events become a report's content, whatever their source. Events may come in
// any order, so it keeps 40 bytes for each until Finish().
//
// The events are taken as a sample of a GPU that was held for the whole period; without a kernel
// it was idle. Events of several devices are pooled, and the busiest names the model.
class Observer final : public trace::EventSink {
 public:
  explicit Observer(const Layout& layout) : tally_(layout), tally_by_launches_(layout) {}

  void OnKernel(const trace::Kernel& kernel) override;
  void OnCopy(const trace::Copy& copy) override;
  void OnDevice(int64_t device, std::string_view name) override;

  GramCounts CountGrams();
  // Call once.
  Observation Finish(uint64_t fingerprint_seed);

 private:
  struct KernelType {
    uint64_t token;
    KernelClass kernel_class;
    Precision precision;
  };
  struct Device {
    std::vector<Interval> timeline;
    int64_t launches = 0;
  };
  struct Launch {
    int64_t start_ns;
    uint64_t token;
  };

  const KernelType& TypeOf(std::string_view name);
  GpuModel BusiestModel() const;

  Tally tally_;
  // Stands in where shares are of kernel time and the source gives no durations.
  Tally tally_by_launches_;
  trace::NameTable names_;
  std::vector<KernelType> types_;
  // By rank and device.
  std::map<std::pair<int64_t, int64_t>, Device> devices_;
  std::map<trace::Location, std::vector<Launch>> streams_;
  trace::DeviceNames device_names_;
};

}  // namespace penrose::profile
