#pragma once

#include "fleet/protocol/helper_messages.h"
#include "fleet/storage/database.h"

namespace penrose::helper {

const storage::Format& StoreFormat();

// What the helper keeps of a report that has verified.
struct VerifiedReport {
  protocol::ReportKey member;
  protocol::Level reach = 0;
  // Its token's; under open admission, its id.
  Bytes nonce;
  // Tells a retry from another report with the same id.
  crypto::Digest digest{};
  protocol::ByPart<Bytes> seeds;
};

enum class Verdict : uint8_t { kStored, kRepeated, kIdTaken, kTokenSpent, kPeriodClosed };

// One part of one report, which no batch has spent.
struct HeldPart {
  protocol::Level reach = 0;
  Bytes seed;
};

// The last period that is closed, with the answer to the request that closed it. A period that was
// closed after a restore has neither.
struct Closing {
  protocol::Period period = -1;
  Bytes request_digest;
  Bytes answer;
};

// The helper's SQL, for either database. Not thread-safe; callers group their steps in exclusive
// transactions.
class Store {
 public:
  Store(const db::Location& location, const protocol::TaskId& task)
      : database_(storage::Open(StoreFormat(), location, task)) {}

  db::Database& database() { return *database_; }
  bool IsEmpty();

  // Stores the reports and spends their tokens. One that is refused leaves no trace.
  std::vector<Verdict> Add(std::span<const VerifiedReport> reports);
  // For each member of the batch; empty if its part is unknown, spent or expired.
  std::vector<std::optional<HeldPart>> PartsOf(const protocol::Batch& batch);

  protocol::Period LastClosedPeriod();
  Closing LastClosing();
  // Erases the tokens and fleet parts of its period and all before. Of their application parts it
  // keeps those that are not `spent` and may still be carried.
  void Close(const Closing& closing, std::span<const protocol::ReportKey> spent);
  // For a database that may have forgotten releases up to this period: closes them, and erases
  // every part that they can have held. Returns the number of reports that had one.
  int64_t AbandonThrough(protocol::Period period);

 private:
  int64_t CountReports();

  std::unique_ptr<db::Database> database_;
};

}  // namespace penrose::helper
