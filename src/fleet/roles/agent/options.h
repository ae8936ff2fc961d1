#pragma once

#include <chrono>

#include "common/net/client.h"
#include "fleet/protocol/directory.h"
#include "fleet/roles/agent/policy.h"
#include "fleet/roles/agent/privacy_requirements.h"
#include "fleet/roles/agent/tracing_planner.h"

namespace penrose::agent {

struct Options {
  protocol::Task task;
  protocol::Directory directory;
  // The relay, or the aggregator through Tor.
  net::Peer route;
  // The longest wait before Reporter::Submit()'s first retry. It doubles for each further one.
  std::chrono::milliseconds retry_wait{500};

  PrivacyRequirements requirements;
  bool follows_successors = true;
  // Both only for a task that needs tokens.
  net::Peer issuer;
  Path enrolment_key;

  // The rest is for live profiling.
  Path state_folder;
  Path socket;
  TracingSettings tracing;
  Policy policy;
  // How often the GPUs' counters and processes are read.
  int64_t reading_interval_ns = 0;
  // Whether users may have reports on their jobs, and trace them.
  bool owner_view = false;
  std::optional<net::Address> metrics_listen;
  // Empty if there is none.
  std::string dcgm_exporter_url;
  // How often that exporter collects.
  int64_t dcgm_interval_ns = 0;
  bool pm_sampling = false;
  int64_t max_reports_per_job = INT64_MAX;

  // If the agent has followed its fleet from another task: that one's options, and when it left it.
  std::shared_ptr<const Options> predecessor;
  UnixSeconds switched_at = 0;

  // With the task in the settings; following.h gives the present one. From agent.toml; `location`
  // is as for Settings::Load().
  static Options Load(const Path& location);
  SecretBytes ReadEnrolmentKey() const;
};

}  // namespace penrose::agent
