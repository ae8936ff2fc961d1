#include "trace/ncu_csv_reader.h"

#include <map>
#include <set>

#include "base/text.h"

namespace penrose::trace {
namespace {

// The first five follow the order of Counter.
enum class Metric : uint8_t {
  kDram,
  kSm,
  kTensor,
  kOccupancy,
  kL2HitRate,
  kDuration,
  kGrid,
  kBlock,
  kRegisters,
  kStaticShared,
  kDynamicShared,
  kDeviceName,
};

// Each metric under its own names and under its labels on the details page, in lower case.
std::optional<Metric> FindMetric(const std::string& name) {
  static const std::map<std::string, Metric> metrics = {
      {"dram__throughput.avg.pct_of_peak_sustained_elapsed", Metric::kDram},
      {"gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed", Metric::kDram},
      {"dram throughput", Metric::kDram},
      {"sol dram", Metric::kDram},
      {"sol fb", Metric::kDram},
      {"sm__throughput.avg.pct_of_peak_sustained_elapsed", Metric::kSm},
      {"compute (sm) throughput", Metric::kSm},
      {"compute (sm) [%]", Metric::kSm},
      {"sm [%]", Metric::kSm},
      {"sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed", Metric::kTensor},
      {"sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_active", Metric::kTensor},
      {"sm__pipe_tensor_op_hmma_cycles_active.avg.pct_of_peak_sustained_elapsed", Metric::kTensor},
      {"sm__pipe_tensor_op_hmma_cycles_active.avg.pct_of_peak_sustained_active", Metric::kTensor},
      {"sm__warps_active.avg.pct_of_peak_sustained_active", Metric::kOccupancy},
      {"achieved occupancy", Metric::kOccupancy},
      {"lts__t_sector_hit_rate.pct", Metric::kL2HitRate},
      {"l2 hit rate", Metric::kL2HitRate},
      {"gpu__time_duration.sum", Metric::kDuration},
      {"duration", Metric::kDuration},
      {"launch__grid_size", Metric::kGrid},
      {"grid size", Metric::kGrid},
      {"launch__block_size", Metric::kBlock},
      {"block size", Metric::kBlock},
      {"launch__registers_per_thread", Metric::kRegisters},
      {"registers per thread", Metric::kRegisters},
      {"launch__shared_mem_per_block_static", Metric::kStaticShared},
      {"static shared memory per block", Metric::kStaticShared},
      {"launch__shared_mem_per_block_dynamic", Metric::kDynamicShared},
      {"dynamic shared memory per block", Metric::kDynamicShared},
      {"device__attribute_display_name", Metric::kDeviceName},
  };
  // With --print-metric-name label-name, it is "label (name)".
  const size_t open = name.ends_with(')') ? name.rfind('(') : kNowhere;
  const auto found =
      metrics.find(open == kNowhere ? name : name.substr(open + 1, name.size() - open - 2));
  if (found == metrics.end()) return std::nullopt;
  return found->second;
}

template <typename Value>
void KeepFirst(std::optional<Value>& kept, std::optional<Value> value) {
  if (!kept) kept = value;
}

class NcuCsvReader {
 public:
  NcuCsvReader(CsvTable& table, Intake& intake) : table_(&table), intake_(&intake) {
    const std::vector<std::string>& names = table.header().names();
    for (size_t i = 0; i < names.size(); ++i) {
      if (const auto metric = FindMetric(names[i])) wide_columns_.push_back({i, *metric, ""});
    }
  }

  // A sorted table may scatter a launch's rows, so launches are gathered first. Each takes a few
  // hundred bytes, and ncu needs a good part of a second to measure one.
  void Run() {
    const size_t cells = std::max({name_, metric_name_, metric_value_}).value_or(0) + 1;
    while (table_->NextRow(cells, *intake_)) ReadRow();
    for (auto& [key, launch] : launches_) {
      launch.kernel.shared_bytes = Plus(launch.static_shared, launch.dynamic_shared);
      intake_->Add(launch.kernel);
    }
  }

 private:
  struct Launch {
    Kernel kernel;
    std::optional<int64_t> static_shared;
    std::optional<int64_t> dynamic_shared;
  };
  struct WideColumn {
    size_t index;
    Metric metric;
    std::string unit;
  };

  Column Find(std::string_view name) const { return table_->header().Find(name); }

  void ReadRow() {
    if (table_->Text(id_).empty() && table_->Text(name_).empty()) {
      for (WideColumn& column : wide_columns_) column.unit = table_->Text(column.index);
      return;
    }
    const std::optional<int64_t> id = table_->WholeNumber(id_);
    if (!id) {
      intake_->Skip("the row's ID is not a number");
      return;
    }
    const int64_t process = table_->WholeNumber(process_).value_or(0);
    const auto [entry, is_new] = launches_.try_emplace({process, *id});
    Launch& launch = entry->second;
    if (is_new) {
      launch.kernel.name = *names_.emplace(table_->Text(name_)).first;
      launch.kernel.location = {.device = table_->WholeNumber(device_).value_or(0),
                                .process = process,
                                .stream = table_->WholeNumber(stream_).value_or(0)};
      for (const WideColumn& column : wide_columns_) {
        Store(column.metric, column.index, column.unit, launch);
      }
    }
    if (const auto metric = FindMetric(ToLower(table_->Text(metric_name_)))) {
      Store(*metric, metric_value_, table_->Text(metric_unit_), launch);
    }
  }

  std::optional<double> Percentage(Column column, std::string_view unit) const {
    if (!unit.empty() && unit != "%") return std::nullopt;
    const std::optional<int64_t> thousandths = Times(table_->Number(column, 3), 1);
    if (!thousandths) return std::nullopt;
    return static_cast<double>(*thousandths) / 1000;
  }

  std::optional<int64_t> Extent(Column column) const {
    return table_->Text(column).starts_with('(') ? table_->Volume(column)
                                                 : table_->WholeNumber(column);
  }

  void Store(Metric metric, Column column, std::string_view unit, Launch& launch) {
    Kernel& kernel = launch.kernel;
    switch (metric) {
      case Metric::kDuration:
        KeepFirst(kernel.duration_ns, table_->Nanoseconds(column, unit));
        break;
      case Metric::kGrid:
        KeepFirst(kernel.grid_blocks, Extent(column));
        break;
      case Metric::kBlock:
        KeepFirst(kernel.block_threads, Extent(column));
        break;
      case Metric::kRegisters:
        KeepFirst(kernel.registers_per_thread, table_->WholeNumber(column));
        break;
      case Metric::kStaticShared:
        KeepFirst(launch.static_shared, table_->Bytes(column, unit));
        break;
      case Metric::kDynamicShared:
        KeepFirst(launch.dynamic_shared, table_->Bytes(column, unit));
        break;
      case Metric::kDeviceName:
        intake_->AddDevice(kernel.location.device, table_->Text(column));
        break;
      default:
        KeepFirst(kernel.counters.at(static_cast<size_t>(metric)), Percentage(column, unit));
    }
  }

  CsvTable* table_;
  Intake* intake_;
  Column id_ = Find("ID");
  Column process_ = Find("Process ID");
  Column name_ = Find("Kernel Name");
  Column device_ = Find("Device");
  Column stream_ = Find("Stream");
  Column metric_name_ = Find("Metric Name");
  Column metric_unit_ = Find("Metric Unit");
  Column metric_value_ = Find("Metric Value");
  std::vector<WideColumn> wide_columns_;
  std::set<std::string> names_;
  // By process and ID, which is the order of launch.
  std::map<std::pair<int64_t, int64_t>, Launch> launches_;
};

}  // namespace

bool IsNcuHeader(const CsvHeader& header) { return header.Has("ID") && header.Has("Kernel Name"); }

void ReadNcuCsv(CsvTable& table, Intake& intake) { NcuCsvReader(table, intake).Run(); }

}  // namespace penrose::trace
