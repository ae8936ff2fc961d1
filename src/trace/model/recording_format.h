#pragma once

#include <string_view>

// Penrose's own recordings are PyTorch profiler JSON, so that Perfetto and other tools open them,
// with two more categories of event: tracing windows and device readings.
namespace penrose::trace {

constexpr int kRecordingVersion = 1;

// The start of the categories that are Penrose's own.
constexpr std::string_view kOwnCategory = "penrose_";
constexpr std::string_view kWindowCategory = "penrose_window";
constexpr std::string_view kReadingCategory = "penrose_reading";

}  // namespace penrose::trace
