#pragma once

#include "common/base/json.h"
#include "fleet/profile/layout.h"

// Shows one GPU's profile to its owner. Both fail if the profile is not in the layout.
namespace penrose::profile {

// Each histogram with its bins, shares and slots.
Json ProfileToJson(const Layout& layout, const Profile& slots);

// Each bin that is not empty, and then the histograms that were not measured.
std::string ProfileToText(const Layout& layout, const Profile& slots);

}  // namespace penrose::profile
