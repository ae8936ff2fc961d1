#pragma once

#include "fleet/roles/collector/aggregator_client.h"

namespace penrose::collector {

// Collects a task's releases into its store. During a rotation it collects the predecessor's too,
// into that one's store, and takes its results over. Not thread-safe.
class Collection {
 public:
  // The options and the clock must outlive it.
  Collection(const Options& options, const Clock& clock, Log log);

  // Erases what is past its retention, publishes the catalog, and returns the new periods of this
  // task.
  std::vector<protocol::Period> Poll();

  Store& store() { return store_; }
  // As of the last poll. Empty without a predecessor.
  std::optional<bool> is_predecessor_finished() const;

 private:
  void PollPredecessor();
  // Whether the sums of all reports that it is known to have had are out, carried ones too.
  bool IsFinishedAt(UnixSeconds now, UnixSeconds ends);

  const Options* options_;
  const Clock* clock_;
  Log log_;
  std::unique_ptr<schemes::PrivateKey> key_;
  Store store_;
  AggregatorClient client_;
  std::unique_ptr<Collection> predecessor_;
  // Of the predecessor's store, when its results were last taken over.
  std::string inherited_revision_;
  bool is_predecessor_finished_ = false;
};

}  // namespace penrose::collector
