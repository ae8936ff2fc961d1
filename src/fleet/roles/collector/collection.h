#pragma once

#include "fleet/roles/collector/aggregator_client.h"
#include "fleet/serving/served_tasks.h"

namespace penrose::collector {

// Collects one task's releases into its store; see serving::ServedTasks.
class TaskCollection {
 public:
  TaskCollection(const Options& options, std::optional<serving::Handover> handover, Log log,
                 const Clock& clock);

  // Takes over the results of any `predecessor`, erases what is past its retention, publishes the
  // catalog, and returns the new periods.
  std::vector<protocol::Period> Poll(TaskCollection* predecessor);

  const protocol::Task& task() const { return options_->task; }
  Store& store() { return store_; }
  // When the last period that it has collected closed.
  std::optional<UnixSeconds> CollectedUntil();
  // As of the last poll that worked: it and all before it have given way, and their sums are out.
  bool is_finished() const { return is_finished_; }

 private:
  void InheritFrom(TaskCollection& predecessor);
  // Whether the sums of all reports that it is known to have had are out, carried ones too.
  bool HasLastSumAt(UnixSeconds now, UnixSeconds handed_over);

  const Options* options_;
  std::optional<serving::Handover> handover_;
  const Clock* clock_;
  Log log_;
  std::unique_ptr<schemes::PrivateKey> key_;
  Store store_;
  AggregatorClient client_;
  // Of the predecessor's store, when its results were last taken over.
  std::string inherited_revision_;
  bool is_finished_ = false;
};

// Collects the releases of a task and of any predecessors. Not thread-safe.
class Collection {
 public:
  // The options and the clock must outlive it.
  Collection(const Options& options, const Clock& clock, const Log& log)
      : tasks_(options, "collector", log, clock) {}

  // Returns the new periods of the newest task.
  std::vector<protocol::Period> Poll();

  // The newest task's, which has the others' results too.
  Store& store() { return tasks_.newest().store(); }
  // The task with the latest results: during a rotation the old one, until agents have switched.
  TaskCollection& LastCollected();
  // Empty without a predecessor.
  std::optional<bool> IsPredecessorFinished();

 private:
  serving::ServedTasks<TaskCollection> tasks_;
};

}  // namespace penrose::collector
