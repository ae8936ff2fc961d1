#pragma once

#include <array>

#include "common/base/json.h"
#include "tee/ring.h"

namespace penrose::tee {

// A copy between host and device passes through an encrypted bounce buffer.
struct CopyCosts {
  // The host encrypts so many bytes before the copy's record starts, or decrypts them after it
  // ends. Within the record they only cross the link.
  double staged_bytes = 0;
  double staging_ns_per_byte = 0;
  double link_ns_per_byte = 0;
  // Of the rest, for which the link waits on the cipher.
  double ns_per_byte = 0;

  double StagingNs(int64_t bytes) const;
  // Never less than without confidential mode.
  double DurationNs(int64_t bytes, double ordinary_ns) const;
};

// What confidential mode adds. As constructed, nothing.
struct Preset {
  enum Section : uint8_t { kCopies, kLaunches, kRing, kRange };
  static constexpr std::array<const char*, 4> kSections = {"copies", "launches", "ring", "range"};

  std::string name;
  std::string description;
  // By Section: where its figures come from.
  std::array<std::string, kSections.size()> sources;

  CopyCosts to_device;
  CopyCosts to_host;
  // To the host for a launch; to the host for a call that synchronises or allocates; to the device
  // between queued operations.
  double launch_ns = 0;
  double call_ns = 0;
  double queued_ns = 0;
  double kernel_factor = 1;
  RingCosts ring;
  // A range takes costs from 1 / `cost_spread` to `cost_spread` times these, and lets the host's
  // own work and kernels vary by the other two shares.
  double cost_spread = 1;
  double host_spread = 0;
  double kernel_spread = 0;

  Preset WithCostsTimes(double factor) const;
  Json ToJson() const;
  std::string ToText() const;
};

constexpr std::array<std::string_view, 4> kPresetNames = {"h100", "h200", "b300", "paper"};

// One of kPresetNames, or a file.
Preset LoadPreset(const std::string& name);

// Fails, naming the key, if one is unknown or out of range.
Preset ParsePreset(std::string_view text);

// The files of presets/, embedded at build time.
std::string_view H100Preset();
std::string_view H200Preset();
std::string_view B300Preset();
std::string_view PaperPreset();

}  // namespace penrose::tee
