#pragma once

#include <functional>

#include "common/base/error.h"
#include "common/base/settings.h"
#include "fleet/protocol/succession.h"

namespace penrose::serving {

// How a task gives way to the next.
struct Handover {
  // When agents begin to measure for the next.
  UnixSeconds time = 0;
  // The protocol::Succession, as it was signed.
  std::string succession;
  // The successor's, which name it as their `predecessor`.
  Path settings;
};

// What a server goes on serving beside its own task, while agents move over and its sums come out.
template <typename Options>
struct Predecessor {
  Path folder;
  // They may have a predecessor in turn.
  Options options;
  Handover handover;
};

// Fails unless the succession beside the settings leads from the task in `folder` to `task`.
Handover LoadHandover(const Path& folder, const Settings& settings, const protocol::Task& task);

// From the setting `predecessor`, which names the role's folder under the task before. Null without
// it.
template <typename Options>
std::shared_ptr<const Predecessor<Options>> LoadPredecessor(const Settings& settings,
                                                            const protocol::Task& task) {
  const std::optional<Path> folder = settings.OptionalFile("predecessor");
  if (!folder) return nullptr;
  const std::function load = [&] {
    // First, so that settings which name their own folder fail here and do not recur for ever.
    Handover handover = LoadHandover(*folder, settings, task);
    return std::make_shared<const Predecessor<Options>>(
        Predecessor<Options>{*folder, Options::Load(*folder), std::move(handover)});
  };
  return About(settings.file().string() + ": predecessor", load);
}

}  // namespace penrose::serving
