#pragma once

#include <map>
#include <set>

#include "fleet/profile/fingerprint.h"
#include "fleet/profile/gpu_model.h"
#include "fleet/profile/timeline.h"
#include "trace/model/device_names.h"
#include "trace/model/event.h"
#include "trace/model/name_table.h"

namespace penrose::profile {

// All that a report says about one GPU's work. It holds no name and no clock time.
struct Observation {
  GpuModel gpu;
  Fingerprint fingerprint;
  Profile profile;
};

// Says that the GPU was held for `share` of the period, instead of all or none of it.
void SetActivity(const Layout& layout, double share, Profile& profile);

// The one place where events become a report's content, whatever their source. Events may come in
// any order, so it keeps 40 bytes for each until its window ends, or until Finish().
//
// The events are taken as a sample of a GPU that was held for the whole period; without a kernel
// it was idle. Events of several devices are pooled, and the busiest names the model. A window's
// events count as many times as the window fits into the time that it stands for.
class Observer final : public trace::EventSink {
 public:
  explicit Observer(const Layout& layout)
      : layout_(&layout), tally_(layout), tally_by_launches_(layout) {}

  void OnKernel(const trace::Kernel& kernel) override;
  void OnCopy(const trace::Copy& copy) override;
  void OnDevice(int64_t device, std::string_view name) override;
  void OnWindow(const trace::Window& window) override;
  void OnReading(const trace::Reading& reading) override;

  // These take in all events so far. More may follow.
  const GramCounts& CountGrams();
  Observation Finish(uint64_t fingerprint_seed);

  size_t distinct_grams() const { return grams_.size(); }

 private:
  // A rank and a device.
  using DeviceId = std::pair<int64_t, int64_t>;
  struct KernelType {
    uint64_t token;
    trace::KernelClass kernel_class;
    trace::Precision precision;
  };
  struct Launch {
    int64_t start_ns;
    uint64_t token;
  };
  // Events whose weight is not known yet.
  struct Stretch {
    Tally tally;
    std::map<DeviceId, std::vector<Interval>> timelines;
    std::map<trace::Location, std::vector<Launch>> streams;
  };

  const KernelType& TypeOf(std::string_view name);
  Stretch& StretchOf(int64_t process);
  void Settle(Stretch& stretch, double weight);
  void SettleAll();
  double EstimateIdle() const;
  GpuModel BusiestModel() const;

  const Layout* layout_;
  Tally tally_;
  // Stands in where shares are of kernel time and the source gives no durations.
  Tally tally_by_launches_;
  GramCounts grams_;
  WallTime wall_time_;
  // The device time that windows stand for.
  double sampled_ns_ = 0;
  // The time that readings of utilisation cover, and the part of it with a kernel running.
  double read_ns_ = 0;
  double utilized_ns_ = 0;

  trace::NameTable names_;
  size_t name_bytes_ = 0;
  std::vector<KernelType> types_;
  // By process.
  std::map<int64_t, Stretch> stretches_;
  std::map<int64_t, std::set<DeviceId>> devices_used_;
  std::map<DeviceId, int64_t> launches_;
  trace::DeviceNames device_names_;
};

}  // namespace penrose::profile
