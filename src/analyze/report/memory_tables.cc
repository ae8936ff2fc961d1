#include "analyze/report/memory_tables.h"

namespace penrose::analyze {
namespace {

// The first work of its file, or else its first allocation.
int64_t OriginOf(const Analysis& analysis, const DeviceKey& key) {
  const Extent& work = analysis.model.sources[key[0]].work;
  return work.empty() ? analysis.gathered->totals.memory.at(key).time.first_ns : work.first_ns;
}

MemoryPeakRow PeakRowOf(const Analysis& analysis, const DeviceKey& key,
                        const MemoryTotals& totals) {
  const auto stream = std::ranges::find_if(analysis.model.lanes, [&](const Model::Lane& lane) {
    return !lane.key->is_host && lane.key->source == key[0] && lane.key->rank == key[1];
  });
  const int64_t rank =
      stream != analysis.model.lanes.end() ? analysis.model.devices[stream->device].rank : key[1];
  return {{analysis.gathered->files[key[0]].path, rank, key[2]},
          totals.peak.allocated_bytes,
          totals.peak_reserved_bytes,
          totals.peak.time_ns - OriginOf(analysis, key)};
}

std::vector<MemoryHolderRow> HolderRows(const Model& model, const MemoryUse& use,
                                        int64_t peak_bytes) {
  std::map<std::string_view, HeldMemory> by_name;
  Wide older_bytes = peak_bytes;
  for (const auto& [scope, held] : use.holders) {
    HeldMemory& sum = by_name[model.scopes[scope].key->name];
    sum.blocks += held.blocks;
    sum.bytes += held.bytes;
    older_bytes -= held.bytes;
  }
  std::vector<MemoryHolderRow> rows;
  for (const auto& [name, held] : by_name) {
    const Wide bytes = std::min<Wide>(held.bytes, peak_bytes);
    rows.push_back({std::string(name), Narrow(bytes), ShareOf(bytes, peak_bytes), held.blocks});
  }
  if (older_bytes > 0)
    rows.push_back(
        {std::string(kOlderMemory), Narrow(older_bytes), ShareOf(older_bytes, peak_bytes)});
  return SortedDescending(std::move(rows), &MemoryHolderRow::bytes);
}

}  // namespace

Table<MemoryLevelRow> MemoryLevelTable() {
  return Table<MemoryLevelRow>("Memory over time")
      .Add("offset_ns", "From", &MemoryLevelRow::offset_ns, Unit::kNanoseconds)
      .Add("allocated_bytes", "Allocated", &MemoryLevelRow::allocated_bytes, Unit::kBytes)
      .Add("reserved_bytes", "Reserved", &MemoryLevelRow::reserved_bytes, Unit::kBytes);
}

std::optional<MemorySummary> MemorySummaryOf(const Analysis& analysis) {
  if (!analysis.memory) return std::nullopt;
  const MemoryUse& use = *analysis.memory;
  MemorySummary summary;
  for (const auto& [key, totals] : analysis.gathered->totals.memory) {
    summary.devices.push_back(PeakRowOf(analysis, key, totals));
    summary.peak_reserved_bytes = std::max(summary.peak_reserved_bytes, totals.peak_reserved_bytes);
  }
  summary.devices = SortedDescending(std::move(summary.devices), &MemoryPeakRow::allocated_bytes);
  const MemoryTotals& fullest = analysis.gathered->totals.memory.at(use.device);
  summary.peak_allocated_bytes = fullest.peak.allocated_bytes;
  summary.holders = HolderRows(analysis.model, use, summary.peak_allocated_bytes);
  const int64_t first_ns = fullest.time.first_ns - OriginOf(analysis, use.device);
  for (const auto& [period, level] : use.levels) {
    summary.over_time.push_back({first_ns + (period * MemoryPeriodNs(fullest)),
                                 level.allocated_bytes, level.reserved_bytes});
  }
  return summary;
}

Table<MemoryPeakRow> MemoryPeakTable() {
  const present::Keys shown = {"rank", "device", "peak_allocated_bytes", "peak_reserved_bytes",
                               "offset_ns"};
  return Table<MemoryPeakRow>("Peak memory")
      .Include(DeviceIdColumns())
      .Add("peak_allocated_bytes", "Allocated", &MemoryPeakRow::allocated_bytes, Unit::kBytes)
      .Add("peak_reserved_bytes", "Reserved", &MemoryPeakRow::reserved_bytes, Unit::kBytes)
      .Add("offset_ns", "At", &MemoryPeakRow::offset_ns, Unit::kNanoseconds)
      .InText(shown)
      .OnPage(shown);
}

Table<MemoryHolderRow> MemoryHolderTable() {
  return Table<MemoryHolderRow>("Memory at the peak, by the operator that allocated it")
      .Add("operator", "Operator", &MemoryHolderRow::name)
      .Add("bytes", "Held", &MemoryHolderRow::bytes, Unit::kBytes)
      .Add("share", "Share", &MemoryHolderRow::share, Unit::kShare)
      .Add("blocks", "Blocks", &MemoryHolderRow::blocks)
      .InText({"bytes", "share", "blocks", "operator"});
}

Table<MemorySummary> MemorySummaryTable() {
  return Table<MemorySummary>()
      .Add("peak_allocated_bytes", "", &MemorySummary::peak_allocated_bytes, Unit::kBytes)
      .Add("peak_reserved_bytes", "", &MemorySummary::peak_reserved_bytes, Unit::kBytes)
      .Nest("devices", &MemorySummary::devices, MemoryPeakTable())
      .Nest("holders", &MemorySummary::holders, MemoryHolderTable())
      .Nest("over_time", &MemorySummary::over_time, MemoryLevelTable());
}

}  // namespace penrose::analyze
