#include "analyze/slices.h"

#include "analyze/sharing.h"

namespace penrose::analyze {
namespace {

// In blocks of launches. A stream's queue holds about a thousand, so 16,384 serve 16 full queues.
constexpr ptrdiff_t kLookBack = 64;
constexpr ptrdiff_t kLookAhead = 8;

// Where one source's blocks start.
struct BlockStarts {
  void Merge(const BlockStarts& other) {
    all.insert(all.end(), other.all.begin(), other.all.end());
    launches.insert(launches.end(), other.launches.begin(), other.launches.end());
  }
  template <typename Archive>
  void serialize(Archive& archive) {
    archive(all, launches);
  }

  std::vector<int64_t> all;
  std::vector<int64_t> launches;
};

Window Widened(const Window& window, const std::vector<int64_t>& starts) {
  const auto from = std::ranges::lower_bound(starts, window.from_ns);
  const auto to = std::ranges::upper_bound(starts, window.to_ns);
  return {from - starts.begin() > kLookBack ? *(from - kLookBack - 1) : INT64_MIN,
          starts.end() - to > kLookAhead ? *(to + kLookAhead) : INT64_MAX};
}

void CutSource(int64_t source, BlockStarts& starts, size_t blocks, std::vector<Slice>& slices) {
  std::ranges::sort(starts.all);
  std::ranges::sort(starts.launches);
  Window window;
  for (size_t at = blocks; window.from_ns != INT64_MAX; at += blocks) {
    window.to_ns = at < starts.all.size() ? starts.all[at] : INT64_MAX;
    if (window.to_ns == window.from_ns) continue;
    slices.push_back({source, window, Widened(window, starts.launches)});
    window.from_ns = window.to_ns;
  }
}

// All that the slices need of a run; empty if that is nothing.
std::optional<Window> NeedOf(std::span<const Slice> slices, const Run& run) {
  const auto own = std::ranges::equal_range(slices, run.source(), {}, &Slice::source);
  if (own.empty()) return std::nullopt;
  const Window window{own.front().WindowOf(run.kind()).from_ns,
                      own.back().WindowOf(run.kind()).to_ns};
  return run.MayReach(window) ? std::optional(window) : std::nullopt;
}

struct Greatest {
  void Merge(const Greatest& other) { value = std::max(value, other.value); }
  int64_t value;
};

struct Parcel {
  template <typename Archive>
  void serialize(Archive& archive) {
    size_t size = records.size();  // NOLINT(misc-const-correctness): loading sets it.
    archive(source, kind, size);
    records.resize(size);
    archive(cereal::binary_data(records.data(), size * sizeof(Record)));
  }

  int64_t source = 0;
  Record::Kind kind = Record::kWork;
  std::vector<Record> records;
};

}  // namespace

std::vector<Slice> PlanSlices(const Spool& spool, size_t slice_records, Team& team) {
  std::map<int64_t, BlockStarts> by_source;
  for (const Run& run : spool.runs()) {
    BlockStarts& starts = by_source[run.source()];
    for (const Run::Block& block : run.blocks()) {
      starts.all.push_back(block.first_start_ns);
      if (run.kind() == Record::kLaunch) starts.launches.push_back(block.first_start_ns);
    }
  }
  MergeAtRoot(team, by_source);
  std::vector<Slice> slices;
  for (auto& [source, starts] : by_source)
    CutSource(source, starts, std::max<size_t>(slice_records / Run::kBlockRecords, 1), slices);
  return FromRoot(team, std::move(slices));
}

std::span<const Slice> ShareOf(std::span<const Slice> slices, size_t rank, size_t ranks) {
  const size_t first = slices.size() * rank / ranks;
  return slices.subspan(first, (slices.size() * (rank + 1) / ranks) - first);
}

void DeliverShares(std::span<const Slice> slices, Spool& spool, Team& team) {
  const size_t own_runs = spool.runs().size();
  // In each round a rank sends to one other and hears from one other.
  for (size_t shift = 1; shift < team.size(); ++shift) {
    const size_t to = (team.rank() + shift) % team.size();
    const size_t from = (team.rank() + team.size() - shift) % team.size();
    std::vector<std::pair<const Run*, Window>> due;
    for (size_t i = 0; i < own_runs; ++i) {
      const Run& run = spool.runs()[i];
      if (const auto need = NeedOf(ShareOf(slices, to, team.size()), run))
        due.emplace_back(&run, *need);
    }
    const int64_t rounds = MergeAll(team, Greatest{std::ssize(due)}).value;
    for (int64_t round = 0; round < rounds; ++round) {
      Parcel parcel;
      if (round < std::ssize(due)) {
        const auto& [run, window] = due[round];
        parcel = {run->source(), run->kind()};
        run->Load(window, parcel.records);
      }
      std::vector<std::string> messages(team.size());
      messages[to] = Pack(parcel);
      parcel = Unpack<Parcel>(std::move(team.Exchange(std::move(messages))[from]));
      if (!parcel.records.empty())
        spool.Keep(spool.Store(parcel.source, parcel.kind, parcel.records, nullptr));
    }
  }
}

}  // namespace penrose::analyze
