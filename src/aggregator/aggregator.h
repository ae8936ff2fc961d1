#pragma once

#include <mutex>

#include "aggregator/store.h"
#include "base/log.h"
#include "protocol/routes.h"

namespace penrose::aggregator {

// A report that is not counted. The message is for its sender.
class Refusal : public Error {
 public:
  Refusal(protocol::ReportStatus status, const std::string& message)
      : Error(message), status_(status) {}

  protocol::ReportStatus status() const { return status_; }

 private:
  protocol::ReportStatus status_;
};

// Sums reports under encryption, and releases each period once. Thread-safe. A call that fails
// leaves what is stored as it was.
class Aggregator {
 public:
  Aggregator(protocol::Task task, const Path& database, const Clock& clock, Random& random,
             Log log);

  const protocol::Task& task() const { return task_; }

  // Returns once the report is durable, or if its id already is. Otherwise throws a Refusal.
  void Accept(ByteView message);

  // Replaces the collector's entries, for the periods that have had no report yet.
  void ReplaceNamedCatalog(std::span<const protocol::CatalogEntry> entries);

  // The first release of a later period. Its bytes never change. A period in which no cohort was
  // large enough has none, just like a period without reports.
  std::optional<Bytes> ReleaseAfter(protocol::Period period);

  // Call about once a second. Closes the periods that are due, and erases earlier states of the
  // sums, whose quotients would be single reports.
  void Maintain();

 private:
  protocol::Report Parse(ByteView message) const;
  void RequireOpen(protocol::Period period, protocol::Period open);
  const privacy::CatalogMatcher& MatcherAt(Revision revision);
  crypto::EncryptedSum SumOf(protocol::Period period, const protocol::Cohort& cohort);
  void CloseBefore(protocol::Period open);
  void Close(protocol::Period period);

  const protocol::Task task_;
  const Clock* clock_;
  Random* random_;
  Log log_;
  std::mutex mutex_;
  Store store_;
  std::optional<privacy::CatalogMatcher> matcher_;
  Revision matcher_revision_ = 0;
};

}  // namespace penrose::aggregator
