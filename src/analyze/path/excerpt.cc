#include "analyze/path/excerpt.h"

#include "analyze/operators/origins.h"
#include "analyze/sharing.h"
#include "trace/timeline/sorting.h"

namespace penrose::analyze {
namespace {

// Work that began longer than this before an excerpt is not looked for.
constexpr int64_t kLongestReachNs = 10'000'000'000;

struct ExcerptRequest {
  uint32_t process;
  Extent time;
};

class ExcerptCutter {
 public:
  ExcerptCutter(const Model& model, const timeline::Spool& spool, const ExcerptRequest& request)
      : model_(&model), spool_(&spool), request_(request) {
    for (const Model::Group& group : model.groups)
      reach_ns_ = std::max(reach_ns_, std::min(group.totals->durations.most(), kLongestReachNs));
  }

  ProcessExcerpt Cut(const Slice& slice) const {
    if (slice.source != model_->processes[request_.process].key[0]) return {};
    LaunchedWork loaded{.works = Load(slice, Record::kWork, reach_ns_)};
    ProcessExcerpt excerpt{.scopes = Load(slice, Record::kScope, 0),
                           .ranges = Load(slice, Record::kRange, 0)};
    if (loaded.works.empty()) return excerpt;
    timeline::LaunchMatcher(*spool_, slice.source, model_->process_of_lane)
        .Match(loaded.works, loaded.launches);
    FindOperators(*model_, *spool_, slice.source, loaded);
    for (size_t i = 0; i < loaded.works.size(); ++i)
      excerpt.works.push_back({loaded.works[i], loaded.launches[i], loaded.operators[i].subject});
    return excerpt;
  }

 private:
  std::vector<Record> Load(const Slice& slice, Record::Kind kind, int64_t reach_ns) const {
    const Extent& wanted = request_.time;
    const timeline::TimeRange time{std::max(slice.time.from_ns, wanted.first_ns - reach_ns),
                                   std::min(slice.time.to_ns, wanted.last_ns + 1)};
    std::vector<Record> records;
    if (time.from_ns < time.to_ns) spool_->Load(slice.source, kind, time, records);
    // Each span comes from the slice in which it enters the excerpt.
    std::erase_if(records, [&](const Record& record) {
      return model_->lanes[record.lane].process != request_.process ||
             record.end_ns < wanted.first_ns ||
             (record.start_ns < time.from_ns && time.from_ns > wanted.first_ns);
    });
    return records;
  }

  const Model* model_;
  const timeline::Spool* spool_;
  ExcerptRequest request_;
  int64_t reach_ns_ = 0;
};

}  // namespace

void ProcessExcerpt::Merge(const ProcessExcerpt& other) {
  works.insert(works.end(), other.works.begin(), other.works.end());
  scopes.insert(scopes.end(), other.scopes.begin(), other.scopes.end());
  ranges.insert(ranges.end(), other.ranges.begin(), other.ranges.end());
}

double EstimateRecords(const Model::Process& process, Extent time) {
  const auto part_of = [&](int64_t records, const Extent& all) {
    return static_cast<double>(records) * std::min(Ratio(time.length_ns(), all.length_ns()), 1.0);
  };
  const LaneTotals& streams = process.streams;
  // A selection cuts the work, but not the host's spans.
  Extent host = process.host.calls;
  host.Merge(streams.work);
  return part_of(streams.kernels + streams.copies + streams.graphs, streams.work) +
         part_of(process.host.scopes + process.host.ranges, host);
}

void WithExcerpts(const Model& model, const timeline::Spool& spool, std::span<const Slice> slices,
                  size_t threads, Team& team, const std::function<void(const LoadExcerpt&)>& work) {
  using Message = std::optional<ExcerptRequest>;
  const auto answer = [&](const ExcerptRequest& request) {
    const ExcerptCutter cutter(model, spool, request);
    ProcessExcerpt excerpt;
    MergeOverShare(slices, threads, team, excerpt, [&](size_t i) { return cutter.Cut(slices[i]); });
    MergeAtRoot(team, excerpt);
    return excerpt;
  };
  if (!team.is_root()) {
    while (const Message request = FromRoot(team, Message())) answer(*request);
    return;
  }
  work([&](uint32_t process, Extent time) -> std::optional<ProcessExcerpt> {
    const ExcerptRequest request{process, time};
    if (EstimateRecords(model.processes[process], time) > kMostExcerptRecords) return std::nullopt;
    FromRoot(team, Message(request));
    ProcessExcerpt excerpt = answer(request);
    std::ranges::sort(excerpt.works, {}, &ProcessExcerpt::Work::record);
    timeline::SortRecords(excerpt.scopes);
    timeline::SortRecords(excerpt.ranges);
    return excerpt;
  });
  FromRoot(team, Message());
}

}  // namespace penrose::analyze
