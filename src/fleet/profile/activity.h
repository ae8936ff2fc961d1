#pragma once

#include <array>

#include "fleet/profile/layout.h"

namespace penrose::profile {

// Who held a GPU. These are the bins of "activity" in the standard layout; the older layouts join
// all but the last into one, "active".
enum class Activity : uint8_t {
  // A job that was drawn for tracing, and showed kernels.
  kTraced,
  // A job that was drawn, and showed none.
  kUnrecorded,
  // A job that was not drawn. The draw is random, so those that were stand for it.
  kNotDrawn,
  // A process without the probe, of which nothing can be said.
  kUnprobed,
  kInactive,
};
constexpr auto kActivityNames =
    std::to_array<std::string_view>({"traced", "unrecorded", "not_drawn", "unprobed", "inactive"});

// For how long each kind of job held a GPU, in any one unit.
struct HeldTime {
  static constexpr size_t kKinds = kActivityNames.size() - 1;

  std::array<double, kKinds> by_activity{};

  static HeldTime Only(Activity activity, double time) {
    HeldTime held;
    held[activity] = time;
    return held;
  }
  double& operator[](Activity activity) { return by_activity.at(static_cast<size_t>(activity)); }
  double operator[](Activity activity) const {
    return by_activity.at(static_cast<size_t>(activity));
  }
  double Total() const;
};

// `period` is the length of the period, in the unit of `held`.
void SetActivity(const Layout& layout, const HeldTime& held, double period, Profile& profile);
// In periods, of one report or of a sum. An older layout gives all active time as traced.
HeldTime HeldTimeOf(const Layout& layout, const Profile& profile);

}  // namespace penrose::profile
