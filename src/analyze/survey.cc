#include "analyze/survey.h"

#include <boost/unordered/unordered_flat_map.hpp>

#include "analyze/sharing.h"
#include "analyze/sorting.h"
#include "common/base/parallel.h"

namespace penrose::analyze {

void Survey::SliceEdges::Merge(const SliceEdges& other) {
  MergeInto(last_work, other.last_work);
  MergeInto(transfer_starts, other.transfer_starts);
}

void Survey::Notes::Merge(const Notes& other) {
  MergeInto(sightings, other.sightings);
  MergeInto(edges, other.edges);
  step_ranges.insert(step_ranges.end(), other.step_ranges.begin(), other.step_ranges.end());
}

Survey::Survey(const Model& model, const Spool& spool, std::span<const Slice> slices,
               size_t threads, Team& team)
    : model_(&model), slices_(slices) {
  Notes all;
  std::mutex mutex;
  const auto note_run = [&](size_t i) {
    const Run& run = spool.runs()[i];
    if (run.kind() == Record::kLaunch || (run.kind() == Record::kRange && !model.step_label))
      return;
    std::vector<Record> records;
    records.reserve(run.size());
    run.Load({}, records);
    Notes notes;
    if (run.kind() == Record::kWork) {
      notes = NoteWork(run.source(), records);
    } else {
      std::ranges::copy_if(records, std::back_inserter(notes.step_ranges),
                           [&](const Record& range) { return range.subject == model.step_label; });
    }
    const std::scoped_lock lock(mutex);
    all.Merge(notes);
  };
  ParallelFor(spool.runs().size(), note_run, threads);
  all = MergeAll(team, std::move(all));
  baselines_ = FindBaselines(model, all.sightings);
  edges_ = std::move(all.edges);
  FindSteps(std::move(all.step_ranges));
}

Survey::Notes Survey::NoteWork(int64_t source, std::span<const Record> records) const {
  const Extent& extent = model_->sources[source].work;
  const int64_t epoch_ns = (extent.length_ns() / kEpochs) + 1;
  size_t slice = std::ranges::lower_bound(slices_, source, {}, &Slice::source) - slices_.begin();
  boost::unordered_flat_map<uint64_t, int64_t> sightings;
  boost::unordered_flat_map<size_t, LastToEnd> last_work;
  Notes notes;
  const auto close_slice = [&] {
    if (!last_work.empty()) notes.edges[slice].last_work.insert(last_work.begin(), last_work.end());
    last_work.clear();
  };
  int epoch = 0;
  for (const Record& record : records) {
    for (; record.start_ns >= slices_[slice].window.to_ns; ++slice) close_slice();
    while (record.start_ns - extent.first_ns >= (epoch + 1) * epoch_ns) ++epoch;
    const Model::Group& group = model_->groups[record.subject];
    last_work[(record.lane * kActivities) + group.activity].Merge({record});
    if (group.is_transfer()) {
      notes.edges[slice].transfer_starts[model_->lanes[record.lane].device].Add(record.start_ns,
                                                                                record.start_ns);
    }
    if (MayHaveSlowEvents(group))
      ++sightings[SightingKey(record.subject,
                              Distribution::BucketOf(record.duration_ns()) >> kBandBits, epoch)];
  }
  close_slice();
  notes.sightings.insert(sightings.begin(), sightings.end());
  return notes;
}

void Survey::FindSteps(std::vector<Record> ranges) {
  SortRecords(ranges);
  std::map<uint32_t, std::vector<Record>> by_thread;
  for (const Record& range : ranges) by_thread[range.lane].push_back(range);
  // A process's steps are those of the thread that has the most.
  std::map<uint32_t, std::vector<Record>> by_process;
  for (const Model::Device& device : model_->devices) by_process[device.process];
  for (auto& [lane, own] : by_thread) {
    const auto process = by_process.find(model_->lanes[lane].process);
    if (process != by_process.end() && own.size() > process->second.size())
      process->second = std::move(own);
  }
  for (const auto& [process, own] : by_process) {
    int64_t free_from_ns = INT64_MIN;
    for (size_t i = 0; i < own.size(); ++i) {
      Step step{process, own[i].start_ns, own[i].end_ns};
      if (model_->step_evidence < StepEvidence::kNamedStep) {
        if (i == 0) continue;
        const auto mark =
            model_->step_evidence == StepEvidence::kOpensStep ? &Record::start_ns : &Record::end_ns;
        step = {process, own[i - 1].*mark, own[i].*mark};
      }
      // Rounding makes neighbours overlap. A step inside another is none.
      step.start_ns = std::max(step.start_ns, free_from_ns);
      if (step.end_ns <= step.start_ns) continue;
      steps_.push_back(step);
      free_from_ns = step.end_ns;
    }
  }
}

bool Survey::IsInStep(uint32_t process, int64_t time_ns) const {
  const auto step =
      std::ranges::upper_bound(steps_, std::pair(process, time_ns), {},
                               [](const Step& own) { return std::pair(own.process, own.end_ns); });
  return step != steps_.end() && step->process == process && step->start_ns <= time_ns;
}

std::vector<Record> Survey::WorkBefore(size_t slice) const {
  const size_t first =
      std::ranges::lower_bound(slices_, slices_[slice].source, {}, &Slice::source) -
      slices_.begin();
  std::map<size_t, LastToEnd> last_work;
  for (auto at = edges_.lower_bound(first); at != edges_.end() && at->first < slice; ++at)
    MergeInto(last_work, at->second.last_work);
  std::vector<Record> records;
  records.reserve(last_work.size());
  for (const auto& [key, last] : last_work) records.push_back(last.record);
  return records;
}

std::map<uint32_t, int64_t> Survey::TransfersAfter(size_t slice) const {
  std::map<uint32_t, int64_t> starts;
  for (auto at = edges_.upper_bound(slice);
       at != edges_.end() && slices_[at->first].source == slices_[slice].source; ++at) {
    for (const auto& [device, extent] : at->second.transfer_starts)
      starts.try_emplace(device, extent.first_ns);
  }
  return starts;
}

}  // namespace penrose::analyze
