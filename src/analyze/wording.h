#pragma once

#include "analyze/path/critical_path.h"

// Phrases for sentences and tables.
namespace penrose::analyze {

// "a, b and c".
std::string ListText(std::span<const std::string> parts);
// "1.25 ms".
std::string TimeText(Wide nanoseconds);
// "host-to-device" for "host_to_device".
std::string DirectionText(std::string_view direction);
// "GPU 1", or "GPU 1 of rank 3" if there are several ranks.
std::string DeviceText(const Model& model, uint32_t device);
// What the host was doing: "in the data loader (NAME)", "in \"NAME\"", "outside any named range".
std::string RangeText(std::string_view label);

// For the middle of a sentence.
std::string OperatorText(std::string_view name);
// What took most of a path: "was computing, mostly in aten::mm".
std::string PathText(const Model& model, const PathTime& path);
// "an allreduce of 17.6 MB".
std::string CollectiveText(const Collective& collective);

}  // namespace penrose::analyze
