#include "trace/importers/ncu/ncu_csv_reader.h"

#include "common/base/text.h"
#include "trace/importers/common/decimal.h"
#include "trace/importers/common/launch_table.h"

namespace penrose::trace {
namespace {

// What ncu reports of a launch besides hardware metrics.
enum class Property : uint8_t {
  kNone,
  kDuration,
  kGrid,
  kBlock,
  kRegisters,
  kStaticShared,
  kDynamicShared,
  kDeviceName,
};

struct Meaning {
  Property property = Property::kNone;
  const Metric* metric = nullptr;
};

// By the metric's own name, or by its label on the details page.
Meaning MeaningOf(std::string_view name) {
  constexpr auto kProperties = std::to_array<std::pair<std::string_view, Property>>({
      {"gpu__time_duration.sum", Property::kDuration},
      {"duration", Property::kDuration},
      {"launch__grid_size", Property::kGrid},
      {"grid size", Property::kGrid},
      {"launch__block_size", Property::kBlock},
      {"block size", Property::kBlock},
      {"launch__registers_per_thread", Property::kRegisters},
      {"registers per thread", Property::kRegisters},
      {"launch__shared_mem_per_block_static", Property::kStaticShared},
      {"static shared memory per block", Property::kStaticShared},
      {"launch__shared_mem_per_block_dynamic", Property::kDynamicShared},
      {"dynamic shared memory per block", Property::kDynamicShared},
      {"device__attribute_display_name", Property::kDeviceName},
  });
  // With --print-metric-name label-name, it is "label (name)".
  if (const size_t open = name.rfind('('); open != kNowhere && name.ends_with(')'))
    name = name.substr(open + 1, name.size() - open - 2);
  for (const auto& [known, property] : kProperties) {
    if (EqualsIgnoringCase(name, known)) return {property};
  }
  return {.metric = FindMetric(name)};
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
      const Meaning meaning = MeaningOf(names[i]);
      if (meaning.property != Property::kNone || meaning.metric != nullptr)
        wide_columns_.emplace_back(i, meaning);
    }
  }

  void Run() {
    table_->Begin(
        {.cells = std::max({name_, metric_name_, metric_value_}).value_or(0) + 1,
         .is_units_row = [&] { return table_->Text(id_).empty() && table_->Text(name_).empty(); },
         .together = id_});
    while (table_->NextRow()) ReadRow();
    launches_.Finish(*intake_);
  }

 private:
  using Launch = LaunchTable::Launch;

  Column Find(std::string_view name) const { return table_->header().Find(name); }

  void ReadRow() {
    const std::optional<int64_t> id = table_->WholeNumber(id_);
    if (!id) {
      intake_->SkipWithoutId();
      return;
    }
    const int64_t process = table_->WholeNumber(process_).value_or(0);
    const auto [launch, is_new] = launches_.Find(process, *id, table_->Text(name_));
    if (is_new) {
      launch.kernel.location = {.device = table_->WholeNumber(device_).value_or(0),
                                .process = process,
                                .stream = table_->WholeNumber(stream_).value_or(0)};
      for (const auto& [column, meaning] : wide_columns_)
        Store(meaning, column, table_->Unit(column), launch);
    }
    if (!metric_name_) return;
    const size_t metric = metric_names_.Intern(table_->Text(metric_name_));
    if (metric == meanings_.size()) meanings_.push_back(MeaningOf(metric_names_[metric]));
    Store(meanings_[metric], metric_value_, table_->Text(metric_unit_), launch);
  }

  void StoreMetric(const Metric& metric, Column column, std::string_view unit, Launch& launch) {
    if (metric.is_percentage() && !unit.empty() && unit != "%") return;
    if (const std::optional<double> value = table_->Real(column))
      launch.measurements.Add(metric, *value * static_cast<double>(BytesPerUnit(unit).value_or(1)));
  }

  void StoreExtent(Column column, std::optional<int64_t>& volume, Axes& axes) const {
    if (volume) return;
    if (table_->Text(column).starts_with('(')) {
      axes = AxesIn(table_->Text(column));
      volume = VolumeOf(axes);
    } else {
      volume = table_->WholeNumber(column);
    }
  }

  void Store(const Meaning& meaning, Column column, std::string_view unit, Launch& launch) {
    Kernel& kernel = launch.kernel;
    switch (meaning.property) {
      case Property::kDuration:
        KeepFirst(kernel.duration_ns, table_->Nanoseconds(column, unit));
        break;
      case Property::kGrid:
        StoreExtent(column, kernel.grid_blocks, kernel.grid);
        break;
      case Property::kBlock:
        StoreExtent(column, kernel.block_threads, kernel.block);
        break;
      case Property::kRegisters:
        KeepFirst(kernel.registers_per_thread, table_->WholeNumber(column));
        break;
      case Property::kStaticShared:
      case Property::kDynamicShared:
        KeepFirst(meaning.property == Property::kStaticShared ? launch.static_shared
                                                              : launch.dynamic_shared,
                  table_->Bytes(column, unit));
        kernel.shared_bytes = Plus(launch.static_shared, launch.dynamic_shared);
        break;
      case Property::kDeviceName:
        intake_->AddDevice(kernel.location.device, table_->Text(column));
        break;
      case Property::kNone:
        if (meaning.metric != nullptr) StoreMetric(*meaning.metric, column, unit, launch);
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
  std::vector<std::pair<size_t, Meaning>> wide_columns_;
  NameTable metric_names_;
  // Indexed like metric_names_.
  std::vector<Meaning> meanings_;
  LaunchTable launches_;
};

}  // namespace

bool IsNcuHeader(const CsvHeader& header) { return header.Has("ID") && header.Has("Kernel Name"); }

void ReadNcuCsv(CsvTable& table, Intake& intake) { NcuCsvReader(table, intake).Run(); }

}  // namespace penrose::trace
