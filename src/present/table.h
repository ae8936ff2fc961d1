#pragma once

#include "present/untyped_table.h"

namespace penrose::present {

// The description of a struct's columns. It drives the struct's JSON, CSV, text and HTML, for one
// record or a list of rows.
//
//   struct Stream {
//     int64_t id = 0;
//     std::optional<int64_t> kernel_ns;
//     int64_t copy_ns = 0;
//   };
//
//   Table<Stream> StreamTable() {
//     return Table<Stream>("Streams")
//         .Add("stream", "Stream", &Stream::id)
//         .Add("kernel_ns", "Kernel time", &Stream::kernel_ns, Unit::kNanoseconds)
//         .Add("copy_ns", "Copy time", &Stream::copy_ns, Unit::kNanoseconds)
//         .Add("has_copies", "", [](const Stream& stream) { return stream.copy_ns > 0; });
//   }
//
//   StreamTable().ToJson(streams)   [{"stream": 7, "kernel_ns": 1250000, "copy_ns": 0, ...}]
//   StreamTable().ToCsv(streams)    stream,kernel_ns,copy_ns,has_copies
//                                   7,1250000,0,false
//   StreamTable().ToText(streams)   Streams
//                                   Stream  Kernel time  Copy time
//                                        7      1.25 ms       0 ns
//
// JSON and CSV have all columns, in the order of adding. Text and pages show those with a title,
// unless InText() and OnPage() choose others.
template <typename Row>
class Table {
 public:
  static constexpr size_t kAllRows = SIZE_MAX;

  explicit Table(std::string title = "") { table_.title = std::move(title); }

  // Adds a column. `getter` is a member pointer or a function of the row. It gives a number, a
  // bool, text, an enum with a NameOf(), a list of numbers or text, or an optional of one of those.
  template <typename Getter>
  Table& Add(std::string key, std::string title, Getter getter, Unit unit = Unit::kPlain) {
    UntypedColumn& column = NewColumn(std::move(key), std::move(title), unit);
    if constexpr (requires(const Json& value, Row& row) { ReadValue(value, row.*getter); })
      column.set = [getter](const Json& value, void* row) { ReadValue(value, AsRow(row).*getter); };
    column.get = [getter = std::move(getter)](const void* row) {
      return ToValue(std::invoke(getter, AsRow(row)));
    };
    return *this;
  }

  // Adds a column that holds a record, an optional record or a vector of records.
  template <typename Member, typename Part>
  Table& Nest(std::string key, Member member, const Table<Part>& table) {
    UntypedColumn& column = NewColumn(std::move(key), "", Unit::kPlain);
    column.get = [=](const void* row) { return table.ToJson(AsRow(row).*member); };
    column.set = [=](const Json& value, void* row) { table.Read(value, AsRow(row).*member); };
    if constexpr (requires(const Row& row) { table.ToCsv(row.*member); })
      column.list_to_csv = [=](const void* row) { return table.ToCsv(AsRow(row).*member); };
    return *this;
  }

  // Adds all columns of a member as this table's own, so that tables can share a group of columns.
  // If the member is an empty optional, they are all null.
  template <typename Member, typename Part>
  Table& Include(Member member, const Table<Part>& table) {
    table_.Include(
        table.table_, [member](const void* row) { return Table<Part>::Find(AsRow(row).*member); },
        [member](void* row) { return Table<Part>::Emplace(AsRow(row).*member); });
    return *this;
  }

  // The same for a base class.
  template <typename Base>
  Table& Include(const Table<Base>& table) {
    table_.Include(
        table.table_, [](const void* row) -> const Base* { return &AsRow(row); },
        [](void* row) -> Base* { return &AsRow(row); });
    return *this;
  }

  // The next four apply to the column added last.

  // Text and pages show this in place of the value, such as a short form of a long name.
  Table& ShownAs(std::function<std::string(const Row&)> text) {
    table_.columns.back().shown_as = [text = std::move(text)](const void* row) {
      return text(AsRow(row));
    };
    return *this;
  }
  // JSON and CSV leave the column out.
  Table& DisplayOnly() { return Set(table_.columns.back().is_display_only, true); }
  // JSON leaves the key out where it would be null.
  Table& OmitIfNull() { return Set(table_.columns.back().is_omitted_if_null, true); }
  // Read() fails without the key. Other keys may be absent, as in the files of an earlier release.
  Table& Required() { return Set(table_.columns.back().is_required, true); }

  // The keys of the columns to show, from left to right.
  Table& InText(Keys keys) { return Set(table_.in_text, std::move(keys)); }
  Table& OnPage(Keys keys) { return Set(table_.on_page, std::move(keys)); }
  // CSV always quotes these columns, and the others only where they need it.
  Table& QuotedInCsv(Keys keys) { return Set(table_.quoted_in_csv, std::move(keys)); }
  Table& Titled(std::string title) { return Set(table_.title, std::move(title)); }

  // A table of only these columns, in this order.
  Table Select(const Keys& keys) const {
    Table selected;
    selected.table_ = table_.Select(keys);
    return selected;
  }

  Json ToJson(const Row& record) const { return table_.RecordToJson(&record); }
  Json ToJson(const std::optional<Row>& record) const { return record ? ToJson(*record) : Json(); }
  Json ToJson(const std::vector<Row>& rows) const { return table_.ToJson(PointersTo(rows)); }

  // Has the header even if there are no rows.
  std::string ToCsv(const std::vector<Row>& rows) const { return table_.ToCsv(PointersTo(rows)); }

  // The keys of a record's nested lists, and the CSV of one of them.
  Keys ListKeys() const { return table_.ListKeys(); }
  std::string ListToCsv(const Row& record, std::string_view key) const {
    return table_.ColumnOf(key).list_to_csv(&record);
  }

  // The title and the first rows, without columns that are all null. Empty if there are no rows.
  std::string ToText(const std::vector<Row>& rows, size_t most_rows = kAllRows) const {
    return table_.ToText(PointersTo(rows), most_rows);
  }
  // A line for each column that is not null.
  std::string ToText(const Row& record) const { return table_.RecordToText(&record); }

  // For web/common/data_table.js: `title`, `columns`, the keys of those `shown`, `row_count` and
  // the `rows` that are kept. A row has what ShownAs() gives under the key KEY_text.
  Json ToPageData(const std::vector<Row>& rows, const PageCut& cut = {}) const {
    return table_.ToPageData(PointersTo(rows), cut);
  }

  // The inverse of ToJson(), for the members that ReadValue() takes. Errors name the key.
  void Read(const Json& object, Row& record) const { table_.ReadRecord(object, &record); }
  void Read(const Json& object, std::optional<Row>& record) const {
    record.reset();
    if (!object.is_null()) Read(object, record.emplace());
  }
  void Read(const Json& array, std::vector<Row>& rows) const {
    if (!array.is_array()) Fail("expected a list");
    rows.clear();
    for (const Json& object : array) Read(object, rows.emplace_back());
  }

 private:
  template <typename>
  friend class Table;

  static const Row& AsRow(const void* row) { return *static_cast<const Row*>(row); }
  static Row& AsRow(void* row) { return *static_cast<Row*>(row); }
  static const Row* Find(const Row& record) { return &record; }
  static const Row* Find(const std::optional<Row>& record) { return record ? &*record : nullptr; }
  static Row* Emplace(Row& record) { return &record; }
  static Row* Emplace(std::optional<Row>& record) { return record ? &*record : &record.emplace(); }
  static RowPointers PointersTo(const std::vector<Row>& rows) {
    RowPointers pointers;
    for (const Row& row : rows) pointers.push_back(&row);
    return pointers;
  }

  UntypedColumn& NewColumn(std::string key, std::string title, Unit unit) {
    return table_.columns.emplace_back(UntypedColumn{std::move(key), std::move(title), unit});
  }
  template <typename Setting>
  Table& Set(Setting& setting, Setting value) {
    setting = std::move(value);
    return *this;
  }

  UntypedTable table_;
};

}  // namespace penrose::present
