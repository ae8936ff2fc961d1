#include "trace/nsys_sqlite_reader.h"

#include <unordered_map>

#include "base/text.h"
#include "db/sqlite.h"

namespace penrose::trace {
namespace {

constexpr int64_t kNewestSchemaMajor = 3;
constexpr std::string_view kKernelTable = "CUPTI_ACTIVITY_KIND_KERNEL";
constexpr std::string_view kCopyTable = "CUPTI_ACTIVITY_KIND_MEMCPY";
constexpr std::string_view kMemsetTable = "CUPTI_ACTIVITY_KIND_MEMSET";

// Every query starts with these columns; a table's own follow.
enum CommonColumn : uint8_t { kStart, kEnd, kDevice, kProcess, kStream, kFirstOwn };

// The values of ENUM_CUDA_MEMCPY_OPER.
CopyKind ToCopyKind(std::optional<int64_t> operation) {
  switch (operation.value_or(0)) {
    case 1:   // Host to device.
    case 3:   // Host to array.
    case 11:  // Unified, host to device.
      return CopyKind::kHostToDevice;
    case 2:   // Device to host.
    case 4:   // Array to host.
    case 12:  // Unified, device to host.
      return CopyKind::kDeviceToHost;
    case 5:  // Array to array.
    case 6:  // Array to device.
    case 7:  // Device to array.
    case 8:  // Device to device.
      return CopyKind::kDeviceToDevice;
    default:
      return CopyKind::kOther;
  }
}

std::optional<int64_t> Volume(const db::Rows& row, int first) {
  return Times(Times(row.OptionalInteger(first), row.OptionalInteger(first + 1)),
               row.OptionalInteger(first + 2));
}

struct Span {
  Location location;
  int64_t start_ns;
  int64_t duration_ns;
};

class NsysSqliteReader {
 public:
  NsysSqliteReader(const Path& path, Intake& intake)
      : database_(db::Database::OpenForReading(path)), intake_(&intake) {}

  void Run() {
    CheckSchema();
    ReadDevices();
    ReadKernels();
    ForEachSpan(kCopyTable, {"bytes", "copyKind"}, [&](const db::Rows& row, const Span& span) {
      AddCopy(ToCopyKind(row.OptionalInteger(kFirstOwn + 1)), row, span);
    });
    ForEachSpan(kMemsetTable, {"bytes"}, [&](const db::Rows& row, const Span& span) {
      AddCopy(CopyKind::kMemset, row, span);
    });
  }

 private:
  bool HasTable(std::string_view table) {
    return database_
        .QueryInteger("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?", table)
        .has_value();
  }

  bool HasColumn(std::string_view table, std::string_view column) {
    return HasTable(table) &&
           database_
               .QueryInteger("SELECT 1 FROM pragma_table_info(?) WHERE name = ?", table, column)
               .has_value();
  }

  void RequireColumn(std::string_view table, std::string_view column) {
    if (!HasTable(table))
      Fail("the Nsight Systems export (schema {}) lacks the table {}", version_, table);
    if (!HasColumn(table, column)) {
      Fail("the Nsight Systems export (schema {}) lacks the column {}.{}", version_, table, column);
    }
  }

  void CheckSchema() {
    bool is_export = HasTable("StringIds") || HasTable(kKernelTable);
    for (const std::string_view table : {"META_DATA_EXPORT", "EXPORT_META_DATA"}) {
      if (!HasColumn(table, "value")) continue;
      is_export = true;
      db::Rows rows = database_.Query(
          fmt::format("SELECT value FROM {} WHERE name = 'EXPORT_SCHEMA_VERSION'", table));
      if (rows.Next()) version_ = Excerpt(rows.Text(0));
    }
    if (!is_export) Fail("it is an SQLite database but not an export of Nsight Systems");
    if (ParseInteger(version_.substr(0, version_.find('.'))) > kNewestSchemaMajor) {
      Fail("the Nsight Systems export has schema version {}; Penrose reads versions up to {}.x",
           version_, kNewestSchemaMajor);
    }
  }

  void ReadDevices() {
    if (!HasColumn("TARGET_INFO_GPU", "id") || !HasColumn("TARGET_INFO_GPU", "name")) return;
    // Events carry CUDA's numbering, which CUDA_VISIBLE_DEVICES makes differ from the machine's.
    const bool is_mapped = HasColumn("TARGET_INFO_CUDA_DEVICE", "cudaId") &&
                           HasColumn("TARGET_INFO_CUDA_DEVICE", "gpuId");
    db::Rows rows = database_.Query(
        is_mapped ? "SELECT coalesce(cudaId, id), name FROM TARGET_INFO_GPU"
                    " LEFT JOIN TARGET_INFO_CUDA_DEVICE ON gpuId = id ORDER BY cudaId IS NOT NULL"
                  : "SELECT id, name FROM TARGET_INFO_GPU");
    while (rows.Next()) intake_->AddDevice(rows.Integer(0), rows.Text(1));
  }

  // nsys leaves out a table that would be empty. A column that a version lacks reads as NULL.
  template <typename Visit>
  void ForEachSpan(std::string_view table, std::vector<std::string_view> columns,
                   const Visit& visit) {
    if (!HasTable(table)) return;
    RequireColumn(table, "start");
    RequireColumn(table, "end");
    columns.insert(columns.begin(), {"deviceId", "globalPid", "streamId"});
    std::string sql = "SELECT start, end";
    for (const std::string_view column : columns) {
      sql += fmt::format(", {}", HasColumn(table, column) ? column : "NULL");
    }
    db::Rows rows = database_.Query(fmt::format("{} FROM {}", sql, table));
    while (NextOrBreak(rows, table)) {
      const std::optional<int64_t> start = rows.OptionalInteger(kStart);
      const std::optional<int64_t> end = rows.OptionalInteger(kEnd);
      int64_t duration = 0;
      if (!start || !end || __builtin_sub_overflow(*end, *start, &duration)) {
        intake_->SkipWithoutTime();
        continue;
      }
      const Location location{.device = rows.Integer(kDevice),
                              .process = rows.Integer(kProcess),
                              .stream = rows.Integer(kStream)};
      visit(rows, Span{location, *start, duration});
    }
  }

  bool NextOrBreak(db::Rows& rows, std::string_view table) {
    try {
      return rows.Next();
    } catch (const Error& error) {
      if (!intake_->has_events()) throw;
      intake_->Break(
          fmt::format("the table {} cannot be read to its end ({})", table, error.what()));
      return false;
    }
  }

  void ReadKernels() {
    if (!HasTable(kKernelTable)) return;
    RequireColumn(kKernelTable, "demangledName");
    RequireColumn("StringIds", "value");
    ForEachSpan(kKernelTable,
                {"demangledName", "gridX", "gridY", "gridZ", "blockX", "blockY", "blockZ",
                 "registersPerThread", "staticSharedMemory", "dynamicSharedMemory"},
                [&](const db::Rows& row, const Span& span) {
                  intake_->Add(Kernel{.name = Name(row.OptionalInteger(kFirstOwn).value_or(-1)),
                                      .location = span.location,
                                      .start_ns = span.start_ns,
                                      .duration_ns = span.duration_ns,
                                      .grid_blocks = Volume(row, kFirstOwn + 1),
                                      .block_threads = Volume(row, kFirstOwn + 4),
                                      .registers_per_thread = row.OptionalInteger(kFirstOwn + 7),
                                      .shared_bytes = Plus(row.OptionalInteger(kFirstOwn + 8),
                                                           row.OptionalInteger(kFirstOwn + 9))});
                });
  }

  void AddCopy(CopyKind kind, const db::Rows& row, const Span& span) {
    intake_->Add(
        Copy{kind, span.location, span.start_ns, span.duration_ns, row.OptionalInteger(kFirstOwn)});
  }

  const std::string& Name(int64_t id) {
    const auto [entry, is_new] = names_.try_emplace(id);
    if (is_new) {
      db::Rows rows = database_.Query("SELECT value FROM StringIds WHERE id = ?", id);
      if (rows.Next()) entry->second = rows.Text(0);
    }
    return entry->second;
  }

  db::Database database_;
  Intake* intake_;
  std::string version_ = "unknown";
  std::unordered_map<int64_t, std::string> names_;
};

}  // namespace

void ReadNsysSqlite(const Path& path, Intake& intake) { NsysSqliteReader(path, intake).Run(); }

}  // namespace penrose::trace
