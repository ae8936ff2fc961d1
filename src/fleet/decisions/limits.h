#pragma once

#include "trace/kernels/dictionary.h"

// What usually holds a kernel back, for where no counter says. These are rules of thumb;
// docs/benchmarks.md says how often counters agree with them.
namespace penrose::decisions {

enum class Limit : uint8_t { kMemory, kTensor, kNeither };

Limit UsualLimit(trace::KernelClass kernel_class);
Limit UsualLimit(const trace::Family& family);

}  // namespace penrose::decisions
