#pragma once

#include "analyze/model.h"

// Phrases for sentences and tables.
namespace penrose::analyze {

// Without parameters and the commonest namespace.
std::string ShortName(std::string_view kernel);

// "1.25 ms".
std::string TimeText(Wide nanoseconds);
// "host-to-device" for "host_to_device".
std::string DirectionText(std::string_view direction);
// "GPU 1", or "GPU 1 of rank 3" if there are several ranks.
std::string DeviceText(const Model& model, uint32_t device);
// What the host was doing: "in the data loader (NAME)", "in \"NAME\"", "outside any named range".
std::string RangeText(std::string_view label);

}  // namespace penrose::analyze
