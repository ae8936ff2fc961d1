#pragma once

#include <fmt/core.h>

#include "support/fixtures.h"
#include "trace/reader.h"

namespace penrose::test {

// All that a reader delivers for a file's content.
struct ReadEvents final : trace::EventSink {
  explicit ReadEvents(std::string_view content) {
    outcome = trace::ReadTrace(TemporaryFile(content).path(), *this);
  }

  void OnKernel(const trace::Kernel& kernel) override {
    kernels.push_back(kernel);
    kernels.back().name = {};
    lines.push_back(fmt::format("{} {}+{}", kernel.name, kernel.start_ns.value_or(-1),
                                kernel.duration_ns.value_or(-1)));
  }
  void OnCopy(const trace::Copy& copy) override { copies.push_back(copy); }
  void OnDevice(int64_t device, std::string_view name) override { devices[device] = name; }

  // "name start+duration" for each kernel, with -1 for what is missing.
  std::vector<std::string> lines;
  std::vector<trace::Kernel> kernels;
  std::vector<trace::Copy> copies;
  std::map<int64_t, std::string> devices;
  trace::ReadOutcome outcome;
};

}  // namespace penrose::test
