#pragma once

#include "fleet/roles/agent/reporter.h"

// An agent follows its fleet from the task in its settings: to renewed key directories, and to each
// successor that the operator before has signed. What it has learned is in its state folder.
//
// It asks only the gateway, which does not know who is asking. To give one owner keys of its own,
// the operator and the aggregator would have to show different successors at random. So an agent
// asks at several times before it follows one, and follows none once it has seen two.
namespace penrose::agent {

constexpr int64_t kSightingsToFollow = 3;

// The options with the task that the present time is measured for, and its latest key directory.
Options ForMeasuring(Options configured, UnixSeconds now);
// The same for the period that is open for reports, which is the one before.
Options ForOpenPeriod(Options configured, UnixSeconds now);

// What an agent knows of its task's future.
struct Outlook {
  UnixSeconds directory_expires = 0;
  std::optional<protocol::TaskId> successor;
  int64_t sightings = 0;
  // Empty until it has decided to follow the successor.
  std::optional<UnixSeconds> switches_at;
  // Why it will not; empty if nothing stands in the way.
  std::string refusal;
};
Outlook OutlookOf(const Options& options);
std::string OutlookToText(const Outlook& outlook);

// Asks the gateway once, stores what is signed, and lets `reporter` use a renewed directory. Fails
// if there is no answer, or a forged one.
Outlook AskForNews(const Options& options, Reporter& reporter, const Clock& clock);

}  // namespace penrose::agent
