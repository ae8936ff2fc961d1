#include "common/db/page_scan.h"

#include <endian.h>
#include <fcntl.h>

#include <cstring>

#include "common/base/descriptor.h"

namespace penrose::db {
namespace {

constexpr uint8_t kInteriorPage = 5;
constexpr uint8_t kLeafPage = 13;
// As in SQLite.
constexpr int kMaxTreeDepth = 20;
constexpr size_t kReadAheadBytes = size_t{64} << 10;
// Behind every buffer, so that a number that starts in it can be read before it is checked.
constexpr size_t kSlack = 32;
constexpr size_t kMaxRecordPrefix = size_t{64} << 20;

[[noreturn]] void Malformed() { Fail<DatabaseError>("SQLite: database disk image is malformed"); }

// Big-endian and signed, of 1 to 8 bytes.
int64_t SignedAt(const uint8_t* at, size_t bytes) {
  uint64_t word = 0;
  std::memcpy(&word, at, sizeof word);
  return static_cast<int64_t>(be64toh(word)) >> (64 - (8 * bytes));
}
uint32_t Uint16At(const uint8_t* at) { return static_cast<uint16_t>(SignedAt(at, 2)); }
uint32_t Uint32At(const uint8_t* at) { return static_cast<uint32_t>(SignedAt(at, 4)); }

uint64_t TakeVarint(const uint8_t*& at) {
  if (*at < 0x80) return *at++;
  uint64_t value = 0;
  for (int i = 0; i < 8; ++i) {
    value = (value << 7) | (*at & 0x7F);
    if (*at++ < 0x80) return value;
  }
  return (value << 8) | *at++;
}

// Of a value with this serial type.
uint64_t BytesOfType(uint64_t type) {
  static constexpr std::array<uint8_t, 12> kFixed = {0, 1, 2, 3, 4, 6, 8, 8};
  return type < kFixed.size() ? kFixed[type] : (type - 12) / 2;
}

class PageScanner {
 public:
  PageScanner(const PageScan& scan, const std::function<void(Integers)>& visit)
      : scan_(&scan),
        visit_(&visit),
        file_(open(scan.path.c_str(), O_RDONLY | O_CLOEXEC)),
        row_(scan.columns.size()) {
    std::array<uint8_t, 100> header{};
    if (pread(file_.get(), header.data(), header.size(), 0) != std::ssize(header))
      Fail<DatabaseError>("cannot read it: {}", LastSystemError());
    page_bytes_ = Uint16At(&header[16]) == 1 ? 65536 : Uint16At(&header[16]);
    if (page_bytes_ < 512) Malformed();
    usable_bytes_ = page_bytes_ - header[20];
    visits_left_ = file_size(scan.path) / page_bytes_;
    for (size_t i = 0; i < scan.columns.size(); ++i) {
      const std::optional<size_t>& column = scan.columns[i];
      if (!column) continue;
      places_.resize(std::max(places_.size(), *column + 1), -1);
      places_[*column] = static_cast<int>(i);
    }
  }

  void Visit(int64_t number, int depth) {  // NOLINT(misc-no-recursion): kMaxTreeDepth bounds it.
    if (depth > kMaxTreeDepth) Malformed();
    const uint8_t* page = Read(number);
    if (page[0] == kLeafPage) {
      for (size_t cell = 0; cell < Uint16At(page + 3); ++cell)
        ReadCell(page, CellAt(page, 8, cell));
      return;
    }
    if (page[0] != kInteriorPage) Malformed();
    // A cell's key is the greatest row id under its child.
    std::vector<uint32_t> children;
    int64_t key = INT64_MIN;
    for (size_t cell = 0; cell < Uint16At(page + 3) && key <= scan_->rows.last; ++cell) {
      const uint8_t* child = CellAt(page, 12, cell);
      const uint8_t* at = child + 4;
      key = static_cast<int64_t>(TakeVarint(at));
      if (key >= scan_->rows.first) children.push_back(Uint32At(child));
    }
    if (key <= scan_->rows.last) children.push_back(Uint32At(page + 8));
    for (const uint32_t child : children) Visit(child, depth + 1);
  }

 private:
  // Returns the number of whole pages read.
  size_t ReadInto(Bytes& buffer, int64_t number, size_t bytes) {
    if (number < 2) Malformed();
    buffer.resize(bytes + kSlack);
    const ssize_t size =
        pread(file_.get(), buffer.data(), bytes, (number - 1) * static_cast<int64_t>(page_bytes_));
    if (size < 0) Fail<DatabaseError>("cannot read it: {}", LastSystemError());
    if (static_cast<size_t>(size) < page_bytes_) Malformed();
    return size / page_bytes_;
  }
  // No tree has a page twice, so this ends any loop.
  void CountVisit() {
    if (visits_left_-- == 0) Malformed();
  }

  // Valid until the next call.
  const uint8_t* Read(int64_t number) {
    CountVisit();
    if (number < first_page_ || number >= end_page_) {
      const size_t pages =
          ReadInto(pages_, number, number == end_page_ ? kReadAheadBytes : page_bytes_);
      first_page_ = number;
      end_page_ = number + static_cast<int64_t>(pages);
    }
    return &pages_[(number - first_page_) * page_bytes_];
  }

  const uint8_t* CellAt(const uint8_t* page, size_t header_bytes, size_t cell) const {
    if (header_bytes + (2 * cell) >= usable_bytes_) Malformed();
    const size_t offset = Uint16At(page + header_bytes + (2 * cell));
    if (offset < header_bytes || offset >= usable_bytes_) Malformed();
    return page + offset;
  }

  // How much of a record is on its leaf page.
  uint64_t LocalBytes(uint64_t bytes) const {
    const uint64_t most = usable_bytes_ - 35;
    if (bytes <= most) return bytes;
    const uint64_t least = ((usable_bytes_ - 12) * 32 / 255) - 23;
    const uint64_t filling = least + ((bytes - least) % (usable_bytes_ - 4));
    return filling <= most ? filling : least;
  }

  void ReadCell(const uint8_t* page, const uint8_t* at) {
    const uint64_t bytes = TakeVarint(at);
    const auto id = static_cast<int64_t>(TakeVarint(at));
    if (id < scan_->rows.first || id > scan_->rows.last) return;
    const uint64_t local = LocalBytes(bytes);
    if (last_id_ >= id || static_cast<size_t>(at - page) + local > usable_bytes_) Malformed();
    last_id_ = id;
    if (!Decode(at, local)) {
      if (bytes == local) Malformed();
      JoinOverflow(at, local, std::min<uint64_t>(bytes, kMaxRecordPrefix));
    }
    (*visit_)(row_);
  }

  void JoinOverflow(const uint8_t* start, size_t local, size_t bytes) {
    Bytes record(start, start + local);
    Bytes page;
    for (uint32_t next = Uint32At(start + local); record.size() < bytes;
         next = Uint32At(page.data())) {
      CountVisit();
      ReadInto(page, next, page_bytes_);
      record.insert(record.end(), &page[4], &page[usable_bytes_]);
    }
    record.resize(bytes + kSlack);
    if (!Decode(record.data(), bytes)) Malformed();
  }

  // Fills the row. False if the wanted values do not lie within `bytes`.
  bool Decode(const uint8_t* record, size_t bytes) {
    const uint8_t* types = record;
    uint64_t offset = TakeVarint(types);
    if (offset > bytes) return false;
    const uint8_t* const end_of_types = record + offset;
    for (const int place : places_) {
      // A record from before a column was added ends early.
      const uint64_t type = types < end_of_types ? TakeVarint(types) : 0;
      const uint64_t size = BytesOfType(type);
      if (size > bytes - offset) return false;
      if (place >= 0) {
        std::optional<int64_t>& value = row_[place];
        if (type >= 1 && type <= 6) {
          value = SignedAt(record + offset, size);
        } else if (type == 8 || type == 9) {
          value = type - 8;
        } else {
          value.reset();
        }
      }
      offset += size;
    }
    return true;
  }

  const PageScan* scan_;
  const std::function<void(Integers)>* visit_;
  Descriptor file_;
  size_t page_bytes_ = 0;
  size_t usable_bytes_ = 0;
  uint64_t visits_left_ = 0;
  // For each of a record's first values, its place in `row_`, or -1.
  std::vector<int> places_;
  std::vector<std::optional<int64_t>> row_;
  std::optional<int64_t> last_id_;
  Bytes pages_;
  int64_t first_page_ = 0;
  int64_t end_page_ = 0;
};

}  // namespace

void ScanPages(const PageScan& scan, const std::function<void(Integers)>& visit) {
  PageScanner(scan, visit).Visit(scan.root_page, 0);
}

}  // namespace penrose::db
