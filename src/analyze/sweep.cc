#include "analyze/sweep.h"

#include "analyze/device_account.h"
#include "analyze/slow_work.h"

namespace penrose::analyze {
namespace {

using timeline::Launch;

constexpr Record kNothingYet{.start_ns = INT64_MIN, .end_ns = INT64_MIN};

int64_t Plausible(int64_t nanoseconds) {
  return std::clamp<int64_t>(nanoseconds, 0, trace::kMaxDurationNs);
}

// A hash that picks the sampled launches, so that slices and ranks all pick the same ones.
int64_t SamplingKey(const Record& work) {
  uint64_t bits = (static_cast<uint64_t>(work.start_ns) + work.lane) * 0x9E3779B97F4A7C15;
  bits = (bits ^ (bits >> 32)) * 0xD6E8FEB86659FD93;
  return static_cast<int64_t>(bits >> 1);
}

class Sweep {
 public:
  Sweep(const Model& model, const Survey& survey, std::span<const Step> steps, const Slice& slice,
        std::span<const Record> ranges, std::span<const Record> scopes)
      : model_(&model),
        survey_(&survey),
        slice_(&slice),
        ranges_(ranges),
        scopes_(scopes),
        contradictions_(&result_.contradictions[slice.source]),
        devices_(model.devices.size()),
        streams_(model.lanes.size()) {
    for (uint32_t number = 0; number < model.devices.size(); ++number) {
      const Model::Device& device = model.devices[number];
      if (device.source != slice.source || device.totals.work.empty()) continue;
      const HostTimeline& host =
          hosts_.try_emplace(device.process, model, device.process, Record::kRange, ranges)
              .first->second;
      devices_[number].account =
          &accounts_.emplace_back(model, steps, number, slice.time, host, result_);
    }
  }

  SweepResult Run(size_t slice, std::span<const Record> works,
                  std::span<const std::optional<Launch>> launches,
                  std::span<const int64_t> lost_ns) {
    for (const Record& work : survey_->WorkBefore(slice)) Occupy(work);
    for (const auto& [lane, work] : survey_->LastStartedBefore(slice))
      streams_[lane].last_started = work;
    ListTransfers(works, survey_->TransfersAfter(slice));
    for (size_t i = 0; i < works.size(); ++i) Take(works[i], launches[i], lost_ns[i]);
    for (DeviceAccount& account : accounts_) {
      account.Finish();
      result_.idle.Add(*model_, model_->devices[account.device()].process, account.idle_times(),
                       scopes_, ranges_);
    }
    return std::move(result_);
  }

 private:
  struct DeviceState {
    DeviceAccount* account = nullptr;
    Record last_transfer = kNothingYet;
    // The starts of those still to come, the next one last.
    std::vector<int64_t> transfers_ahead = {INT64_MAX};
  };
  struct StreamState {
    int64_t kernels_end_ns = INT64_MIN;
    Record last_started = kNothingYet;
    Record last_transfer = kNothingYet;
  };

  DeviceState& DeviceOf(const Record& work) { return devices_[model_->lanes[work.lane].device]; }

  void ListTransfers(std::span<const Record> works, const std::map<uint32_t, int64_t>& after) {
    for (const auto& [device, start_ns] : after)
      devices_[device].transfers_ahead.push_back(start_ns);
    for (size_t i = works.size(); i-- > 0;) {
      if (model_->groups[works[i].subject].is_transfer())
        DeviceOf(works[i]).transfers_ahead.push_back(works[i].start_ns);
    }
  }

  void Occupy(const Record& work) {
    const Model::Group& group = model_->groups[work.subject];
    DeviceState& device = DeviceOf(work);
    StreamState& stream = streams_[work.lane];
    device.account->Occupy(group, work.end_ns);
    if (group.is_transfer()) {
      KeepLastToEnd(device.last_transfer, work);
      KeepLastToEnd(stream.last_transfer, work);
    } else if (!group.is_copy()) {
      stream.kernels_end_ns = std::max(stream.kernels_end_ns, work.end_ns);
    }
  }

  Bin& BinAt(int64_t time_ns) {
    if (time_ns >= bin_end_ns_) {
      const Model::Source& source = model_->sources[slice_->source];
      const int64_t position = (time_ns - source.work.first_ns) / source.bin_ns;
      bin_end_ns_ = source.work.first_ns + (position * source.bin_ns) + source.bin_ns;
      bin_ = &result_.bins[{slice_->source, position}];
    }
    return *bin_;
  }

  void Take(const Record& work, std::optional<Launch> launch, int64_t lost_ns) {
    contradictions_->CheckTimes(*model_, work);
    contradictions_->CheckLaunch(*model_, work, launch);
    contradictions_->CheckOrder(*model_, std::exchange(streams_[work.lane].last_started, work),
                                work, launch);
    const bool is_left_over =
        !launch && model_->processes[model_->lanes[work.lane].process].IsLeftOver(work);
    if (launch && !IsInTime(work, *launch)) launch.reset();
    const Model::Group& group = model_->groups[work.subject];
    DeviceState& device = DeviceOf(work);
    Bin& bin = BinAt(work.start_ns);
    device.account->AdvanceTo(work.start_ns);
    const Gap gap = device.account->GapBefore(work.start_ns, bin.longest_gap.length_ns);
    if (gap.length_ns > 0) {
      if (model_->devices[gap.device].is_main) bin.longest_gap = std::max(bin.longest_gap, gap);
      DeviceTime& time = device.account->time();
      if (launch) {
        time.queued_idle_ns += std::min(Plausible(work.start_ns - launch->end_ns), gap.length_ns);
      } else {
        (is_left_over ? time.queued_idle_ns : time.unexplained_idle_ns) += gap.length_ns;
      }
    }
    if (group.is_transfer()) device.transfers_ahead.pop_back();
    const bool is_beside_transfer =
        group.is_kernel() && (device.last_transfer.end_ns > work.start_ns ||
                              device.transfers_ahead.back() < work.end_ns);
    if (work.duration_ns() == group.totals->durations.most())
      result_.longest_work[work.subject].Merge({work});
    if (lost_ns > 0) NoteSlow(work, lost_ns, is_beside_transfer, bin);
    if (group.is_kernel()) TakeKernel(work, launch, is_beside_transfer, lost_ns);
    Occupy(work);
  }

  void NoteSlow(const Record& work, int64_t lost_ns, bool is_beside_transfer, Bin& bin) const {
    (model_->groups[work.subject].is_kernel() ? bin.slow_kernels : bin.slow_copies)
        .Merge({1,
                lost_ns,
                work.duration_ns(),
                is_beside_transfer ? lost_ns : 0,
                {lost_ns, work.duration_ns(), work.subject, model_->lanes[work.lane].device}});
    bin.slow_extent.Add(work.start_ns, work.end_ns);
  }

  // The transfer that came last before the kernel on its stream, or ended just before it on
  // another.
  const Record* AwaitedTransfer(const Record& kernel) {
    const StreamState& stream = streams_[kernel.lane];
    const Record& other = DeviceOf(kernel).last_transfer;
    if (other.end_ns > stream.kernels_end_ns && other.end_ns <= kernel.start_ns &&
        kernel.start_ns - other.end_ns <= kHandOverNs)
      return &other;
    const Record& own = stream.last_transfer;
    return own.end_ns > stream.kernels_end_ns && own.end_ns <= kernel.start_ns ? &own : nullptr;
  }

  void TakeKernel(const Record& kernel, const std::optional<Launch>& launch,
                  bool is_beside_transfer, int64_t lost_ns) {
    const Model::Group& group = model_->groups[kernel.subject];
    LaunchSample sample{SamplingKey(kernel), kernel.start_ns, kernel.duration_ns(), kernel.subject,
                        model_->lanes[kernel.lane].device};
    const uint32_t process = model_->lanes[kernel.lane].process;
    if (const timeline::WindowWeights* windows = model_->processes[process].windows) {
      result_.unsampled_ns[kernel.subject] += static_cast<Wide>(
          static_cast<double>(kernel.duration_ns()) * (windows->WeightAt(kernel.start_ns) - 1));
    }
    if (launch) {
      sample.queue_ns = Plausible(kernel.start_ns - launch->end_ns);
      result_.queue_times.Add(sample.queue_ns);
      result_.launch_delays.Add(Plausible(kernel.start_ns - launch->start_ns));
    }
    if (const int64_t before_ns = streams_[kernel.lane].kernels_end_ns; before_ns != INT64_MIN)
      sample.wait_ns = Plausible(kernel.start_ns - before_ns);
    // A collective's duration is mostly that of waiting for other ranks.
    std::optional<int64_t> slowdown;
    if (group.activity == timeline::kCommunication) {
      ++DeviceOf(kernel).account->time().communication_kernels;
    } else if (group.is_comparable()) {
      slowdown = FixedLog(kernel.duration_ns()) - group.log_median;
    }
    const Record* transfer = AwaitedTransfer(kernel);
    if (transfer != nullptr) Relate(*transfer, slowdown, sample);
    if (slowdown && is_beside_transfer) result_.slowdown_beside_transfer.Add(*slowdown);
    if (slowdown && !is_beside_transfer && transfer == nullptr)
      result_.slowdown_otherwise.Add(*slowdown);

    sample.is_slow = lost_ns > 0;
    if (result_.random_launches.Wants(sample.order)) result_.random_launches.Add(sample);
    sample.order = -lost_ns;
    if (lost_ns > 0) result_.slowest_launches.Add(sample);
  }

  void Relate(const Record& transfer, std::optional<int64_t> slowdown, LaunchSample& sample) {
    const Model::Group& group = model_->groups[transfer.subject];
    sample.transfer_bytes = group.key->size_class;
    sample.transfer_ns = transfer.duration_ns();
    TransferEffects& effects = result_.effects.at(group.direction());
    const int64_t size = FixedLog(sample.transfer_bytes);
    const int64_t latency = FixedLog(sample.transfer_ns);
    ++effects.kernels;
    if (sample.wait_ns >= 0) {
      const int64_t wait = FixedLog(sample.wait_ns);
      effects.wait_ns += sample.wait_ns;
      effects.latency_and_wait.Add(latency, wait);
      if (sample.transfer_bytes >= 0) effects.size_and_wait.Add(size, wait);
    }
    if (slowdown) {
      effects.slowdown.Add(*slowdown);
      effects.latency_and_slowdown.Add(latency, *slowdown);
      if (sample.transfer_bytes >= 0) effects.size_and_slowdown.Add(size, *slowdown);
    }
  }

  const Model* model_;
  const Survey* survey_;
  const Slice* slice_;
  std::span<const Record> ranges_;
  std::span<const Record> scopes_;
  SweepResult result_;
  Contradictions* contradictions_;
  // By process.
  std::map<uint32_t, HostTimeline> hosts_;
  std::deque<DeviceAccount> accounts_;
  std::vector<DeviceState> devices_;
  std::vector<StreamState> streams_;
  Bin* bin_ = nullptr;
  int64_t bin_end_ns_ = INT64_MIN;
};

}  // namespace

SweepResult SweepSlice(const Model& model, const Survey& survey, std::span<const Step> steps,
                       const Attribution& attribution, const timeline::Spool& spool,
                       std::span<const Slice> slices, size_t slice) {
  const Slice& own = slices[slice];
  static thread_local std::vector<Record> ranges;
  spool.Load(own.source, Record::kRange, own.time, ranges);
  static thread_local std::vector<Record> scopes;
  spool.Load(own.source, Record::kScope, own.time, scopes);
  const LaunchedWork& loaded = LoadLaunchedWork(spool, own, model.process_of_lane);
  return Sweep(model, survey, steps, own, ranges, scopes)
      .Run(slice, loaded.works, loaded.launches,
           TimesLost(model, survey.baselines(), attribution, spool, own.source, loaded));
}

}  // namespace penrose::analyze
