#include "trace/nsys_csv_reader.h"

#include "base/error.h"
#include "base/text.h"

namespace penrose::trace {
namespace {

using UnitColumn = std::optional<CsvHeader::UnitColumn>;

bool IsLaunchReport(const CsvHeader& header) {
  return header.Has("Kernel Name") && header.Has("GridXYZ");
}

CsvHeader::UnitColumn TimeColumn(const CsvHeader& header, std::string_view stem) {
  const UnitColumn column = header.FindWithUnit(stem);
  if (!column) Fail("the Nsight Systems table has no column \"{} (unit)\"", stem);
  return *column;
}

class NsysCsvReader {
 public:
  NsysCsvReader(CsvTable& table, Intake& intake) : table_(&table), intake_(&intake) {}

  void Run() {
    while (table_->NextRow(std::max({name_, start_.index, duration_.index}) + 1, *intake_)) {
      ReadRow();
    }
  }

 private:
  Column Find(std::string_view name) const { return table_->header().Find(name); }
  std::array<Column, 3> FindAxes(const std::string& stem) const {
    return {Find(stem + "X"), Find(stem + "Y"), Find(stem + "Z")};
  }

  std::optional<int64_t> Volume(Column joined, const std::array<Column, 3>& axes) const {
    if (joined) return table_->Volume(joined);
    return Times(Times(table_->WholeNumber(axes[0]), table_->WholeNumber(axes[1])),
                 table_->WholeNumber(axes[2]));
  }

  std::optional<int64_t> Bytes(const UnitColumn& column) const {
    return column ? table_->Bytes(column->index, column->unit) : std::nullopt;
  }

  // The cell is "0" or "NVIDIA H100 NVL (0)".
  int64_t Device() {
    const std::string_view cell = table_->Text(device_);
    if (cell == last_device_cell_) return last_device_;
    last_device_cell_ = cell;
    const size_t open = cell.rfind('(');
    if (open != std::string_view::npos && cell.ends_with(')')) {
      last_device_ = ParseInteger(cell.substr(open + 1, cell.size() - open - 2)).value_or(0);
      intake_->AddDevice(last_device_, Trim(cell.substr(0, open)));
    } else {
      last_device_ = table_->WholeNumber(device_).value_or(0);
    }
    return last_device_;
  }

  void ReadRow() {
    const std::optional<int64_t> start = table_->Nanoseconds(start_.index, start_.unit);
    const std::optional<int64_t> duration = table_->Nanoseconds(duration_.index, duration_.unit);
    if (!start || !duration) {
      intake_->SkipWithoutTime();
      return;
    }
    const Location location{.device = Device(),
                            .process = table_->WholeNumber(process_).value_or(0),
                            .stream = table_->WholeNumber(stream_).value_or(0)};
    const std::string_view name = table_->Text(name_);
    if (!name.starts_with("[CUDA")) {
      intake_->Add(Kernel{.name = name,
                          .location = location,
                          .start_ns = start,
                          .duration_ns = duration,
                          .grid_blocks = Volume(grid_, grid_axes_),
                          .block_threads = Volume(block_, block_axes_),
                          .registers_per_thread = table_->WholeNumber(registers_),
                          .shared_bytes = Plus(Bytes(static_shared_), Bytes(dynamic_shared_))});
    } else if (const std::string lower = ToLower(name);
               Contains(lower, "memcpy") || Contains(lower, "memset")) {
      intake_->Add(Copy{CopyKindFromName(name), location, *start, *duration, Bytes(bytes_)});
    } else {
      intake_->Skip("the row is neither a kernel nor a copy");
    }
  }

  CsvTable* table_;
  Intake* intake_;
  bool launches_ = IsLaunchReport(table_->header());
  size_t name_ = Find(launches_ ? "Kernel Name" : "Name").value_or(0);
  CsvHeader::UnitColumn start_ = TimeColumn(table_->header(), launches_ ? "Kernel Start" : "Start");
  CsvHeader::UnitColumn duration_ =
      TimeColumn(table_->header(), launches_ ? "Kernel Dur" : "Duration");
  Column device_ = Find(launches_ ? "DevId" : "Device");
  Column process_ = Find("PID");
  Column stream_ = Find("Strm");
  Column grid_ = Find("GridXYZ");
  Column block_ = Find("BlockXYZ");
  std::array<Column, 3> grid_axes_ = FindAxes("Grd");
  std::array<Column, 3> block_axes_ = FindAxes("Blk");
  Column registers_ = Find("Reg/Trd");
  UnitColumn static_shared_ = table_->header().FindWithUnit("StcSMem");
  UnitColumn dynamic_shared_ = table_->header().FindWithUnit("DymSMem");
  UnitColumn bytes_ = table_->header().FindWithUnit("Bytes");
  std::string last_device_cell_;
  int64_t last_device_ = 0;
};

}  // namespace

bool IsNsysHeader(const CsvHeader& header) {
  return IsLaunchReport(header) || (header.Has("GrdX") && header.Has("Name"));
}

void ReadNsysCsv(CsvTable& table, Intake& intake) { NsysCsvReader(table, intake).Run(); }

}  // namespace penrose::trace
