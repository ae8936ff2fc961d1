#pragma once

#include "capture/live/meter.h"
#include "capture/live/session.h"
#include "common/base/json.h"
#include "fleet/roles/agent/spool.h"

// How GPUs and processes are described to their owner, by the agent, `run` and `doctor` alike.
namespace penrose::agent {

// Of the file in which a running agent describes itself.
constexpr std::string_view kStatusFormat = "penrose-agent-status";
constexpr int kStatusVersion = 1;

// Has `counters`, the names of those that are measured, and `missing`, the reason for each other.
Json DescribeGpu(const live::Gpu& gpu, const live::GpuState& state);

Json DescribeProcess(const live::Process& process);

// For each GPU, the guarantee that holds for all its reports together. Its epsilon and delta are
// null if any was for a task without noise.
Json DescribeSpending(std::span<const Spending> spent);

}  // namespace penrose::agent
