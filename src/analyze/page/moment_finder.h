#pragma once

#include "analyze/page/common_clock.h"
#include "analyze/report/report.h"

namespace penrose::analyze {

// Says where on the timeline a finding or a row can be seen. There is no such moment in a trace
// without start times.
class MomentFinder {
 public:
  // Both must outlast it.
  MomentFinder(const Analysis& analysis, const Report& report);

  // A step of median length, or all of the busiest GPU's work if there are no steps.
  std::optional<Moment> Typical() const;
  // The clearest case of what it says, or else the typical step.
  std::optional<Moment> Of(const Finding& finding) const;
  Moment Of(const AnomalyRow& anomaly) const;
  std::optional<Moment> Of(const Step& step) const;
  // From the first arrival to the end, on the GPU that came last.
  Moment Of(const Collective& collective) const;
  std::optional<Moment> Of(const MemoryPeakRow& peak) const;
  // The collective at which the others waited longest for it.
  std::optional<Moment> LongestWaitFor(const DeviceId& device) const;

  std::optional<Moment> LongestOfGroup(uint32_t group) const;
  std::optional<Moment> LongestOfKernel(std::string_view name) const;
  std::optional<Moment> LongestOfOperator(std::string_view name) const;

 private:
  std::optional<Moment> Of(const LongestWork& work) const;
  std::optional<Moment> OnProcess(uint32_t process, Extent time) const;
  std::optional<uint32_t> FindDevice(const DeviceId& id) const;
  std::optional<Moment> ClearestCaseOf(const Finding& finding) const;
  std::optional<Moment> TypicalOn(uint32_t device) const;
  std::optional<Moment> OfStraggler(const DeviceId& straggler) const;
  std::optional<Moment> EndOfFile(std::string_view file) const;
  std::optional<Moment> LongestGap(std::string_view range) const;
  std::optional<Moment> LongestCollective() const;
  std::optional<Moment> LongestWhere(
      const std::function<bool(const Model::Group&)>& is_wanted) const;
  std::optional<Moment> LaunchThatTook(std::string_view kernel, int64_t duration_ns) const;

  const Analysis* analysis_;
  const Model* model_;
  const Report* report_;
  std::map<std::string_view, LongestWork> by_kernel_;
  std::map<std::string_view, LongestWork> by_operator_;
};

}  // namespace penrose::analyze
