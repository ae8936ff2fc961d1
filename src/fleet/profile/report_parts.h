#pragma once

#include "fleet/profile/layout.h"

namespace penrose::profile {

// What is encrypted of a profile. The two parts go into different sums.
struct ReportParts {
  // Released every period. Each histogram's mass is scaled to the share of the period that it
  // stands for, so that a sum weighs jobs by their time.
  Profile fleet;
  // In Layout::application_part(): the classes at their whole mass, and the traced time. It may
  // wait for more reports of its application.
  Profile application;
};

// For a layout without an application part, `fleet` is the profile itself.
ReportParts PartsOf(const Layout& layout, const Profile& profile);

}  // namespace penrose::profile
